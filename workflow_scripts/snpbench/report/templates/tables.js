
// The page's three tables.

const { tables, colours, split } = JSON.parse(document.getElementById("rows").textContent);

const rounded = (value, digits) => Number(value.toFixed(digits)).toFixed(digits); // never -0.00
const fixed = (value) => rounded(value, 3);
const signed = (value) => (value >= 0.0005 ? "+" : "") + fixed(value);
const whole = (value) => value.toLocaleString("en");
const percent = (value) => `${(100 * value).toFixed(1)}%`;
const pValue = (value) => (value < 0.001 ? "<0.001" : value.toFixed(3));
const seconds = (value) => (value < 100 ? value.toFixed(1) : whole(Math.round(value)));
const interval = (low, row) => `${rounded(low, 2)} to ${rounded(row.ci_high, 2)}`;
const badge = (text) => (yes) => (yes ? element("span", { className: "badge winner" }, text) : "");

function encoder(name) {
  if (!Object.hasOwn(colours, name)) return name;
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = colours[name];
  return element("span", {}, swatch, name);
}

const text = (key, title, show) => ({ key, title, show });
const number = (key, title, show, hint) => ({ key, title, show, hint, className: "num" });
const remark = { key: "note", title: "Note", className: "remark" };
const tissue = { key: "tissue", title: "Tissue", className: "name" };
const dataset = [tissue, number("length", "bp", whole), text("split", "Split")];
const method = [text("encoder", "Encoder", encoder), text("view", "View")];

new Grid(document.getElementById("leaderboard"), tables.leaderboard, {
  columns: [
    text("task", "Task"),
    ...dataset,
    ...method,
    text("model", "Model"),
    number("estimate", "Score", fixed, "AUROC for sign, PCC for slope"),
    number("ci_low", "95% interval", interval),
    number("delta", "Gain", signed, "Over the best baseline, or over chance"),
    number("p_adjusted", "p", pValue, "One-sided, corrected for the cells tried"),
    number("beats_baseline", "Beats", badge("yes"), "Whether it beats every baseline"),
    number("seconds", "Seconds", seconds, "Encoding plus one run's tuning and fitting"),
    remark,
  ],
  filters: ["task", "tissue", "length", "split", "encoder", "view", "model"],
  chosen: { split },
  sort: { key: "delta", direction: -1 },
  rowClass: (row) => (row.encoder === "none" ? "baseline" : row.beats_baseline ? "marked" : ""),
});

new Grid(document.getElementById("comparisons"), tables.comparisons, {
  columns: [
    text("task", "Task"),
    ...dataset,
    text("a", "A", encoder),
    text("b", "B", encoder),
    number("delta", "A less B", signed),
    number("ci_low", "95% interval", interval, "Of this difference alone, not corrected"),
    number("p_adjusted", "p", pValue, "Empty with too few blocks"),
    number("differs", "Differs", badge("yes")),
    number("paper_p", "t-test", pValue, "The paper's; it takes runs to be independent"),
    remark,
  ],
  filters: ["factor", "task", "tissue", "length", "split"],
  chosen: { factor: "encoder", split },
  sort: { key: "p_adjusted", direction: 1 },
  rowClass: (row) => (row.differs ? "marked" : ""),
});

new Grid(document.getElementById("leakage"), tables.leakage, {
  columns: [
    ...dataset,
    ...method,
    number("span", "Reads (bp)", whole),
    number("n_test", "Test rows", whole),
    number("anchor_in_training", "Same anchor", percent),
    number("snp_in_training", "Same SNP", percent),
    number("window_in_training", "Window overlaps", percent),
  ],
  filters: ["tissue", "length", "split", "encoder"],
  sort: { key: "window_in_training", direction: -1 },
});
