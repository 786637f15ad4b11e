"use strict";

// A table that sorts, filters and pages. Values enter the page only as text nodes.

const PAGE_ROWS = 15;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function compareBy(key, direction) {
  return ({ [key]: a }, { [key]: b }) => {
    // Empty values come last in both directions.
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? a.localeCompare(b) : a - b);
  };
}

class Grid {
  constructor(host, table, { columns, filters, chosen = {}, sort = null, rowClass = () => "" }) {
    this.rows = table.data.map((values) =>
      Object.fromEntries(table.columns.map((key, index) => [key, values[index]])),
    );
    if (!this.rows.length) {
      host.append(element("p", { className: "muted" }, "Nothing to show."));
      return;
    }
    this.columns = columns.filter(({ key }) => this.rows.some((row) => (row[key] ?? "") !== ""));
    Object.assign(this, { sort, rowClass, page: 0, body: element("tbody") });
    host.append(this.controls(filters, chosen), this.table(), this.pager());
    this.draw();
  }

  controls(filters, chosen) {
    const controls = element("div", { className: "controls", oninput: () => this.turnTo(0) });
    this.selects = [];
    for (const key of filters) {
      const values = [...new Set(this.rows.map((row) => String(row[key] ?? "")))].filter(Boolean);
      if (values.length < 2) continue;
      const options = values.map((value) => new Option(value, value, false, value === chosen[key]));
      this.selects.push(element("select", { name: key }, new Option("all", ""), ...options));
      controls.append(element("label", {}, key, this.selects.at(-1)));
    }
    this.search = element("input", { type: "search" });
    controls.append(element("label", {}, "search", this.search));
    return controls;
  }

  table() {
    this.headings = this.columns.map(({ key, title, className = "", hint = "" }) => {
      const onclick = () => {
        const first = className === "num" && key !== "p_adjusted" ? -1 : 1;
        this.sort = { key, direction: this.sort?.key === key ? -this.sort.direction : first };
        this.turnTo(0);
      };
      return element("th", { className, title: hint }, element("button", { onclick }, title));
    });
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    return element("div", { className: "scroll" }, element("table", {}, head, this.body));
  }

  pager() {
    this.count = element("span", { role: "status" });
    this.back = element("button", { onclick: () => this.turnTo(this.page - 1) }, "Previous");
    this.next = element("button", { onclick: () => this.turnTo(this.page + 1) }, "Next");
    return element("div", { className: "pager" }, this.back, this.next, this.count);
  }

  turnTo(page) {
    this.page = page;
    this.draw();
  }

  matching() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = (row) => Object.values(row).filter((value) => typeof value === "string");
    // A comparison of splits has no split of its own, and so passes that filter.
    const passes = (own, value) => !value || !own || String(own) === value;
    const rows = this.rows.filter(
      (row) =>
        this.selects.every(({ name, value }) => passes(row[name], value)) &&
        words.every((word) => textOf(row).some((text) => text.toLowerCase().includes(word))),
    );
    return this.sort ? rows.sort(compareBy(this.sort.key, this.sort.direction)) : rows;
  }

  draw() {
    const rows = this.matching();
    const start = this.page * PAGE_ROWS;
    const shown = rows.slice(start, start + PAGE_ROWS);
    this.body.replaceChildren(...shown.map((row) => this.line(row)));
    this.columns.forEach(({ key }, index) => {
      const order = this.sort?.direction > 0 ? "ascending" : "descending";
      this.headings[index].ariaSort = key === this.sort?.key ? order : null;
    });
    const range = `Rows ${start + 1} to ${start + shown.length} of ${rows.length}`;
    this.count.textContent = rows.length ? range : "No row matches.";
    this.back.hidden = this.next.hidden = rows.length <= PAGE_ROWS;
    this.back.disabled = this.page === 0;
    this.next.disabled = start + PAGE_ROWS >= rows.length;
  }

  line(row) {
    const cells = this.columns.map(({ key, className = "", show = String }) =>
      element("td", { className }, row[key] === null ? "" : show(row[key], row)),
    );
    return element("tr", { className: this.rowClass(row) }, ...cells);
  }
}
