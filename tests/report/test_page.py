import html
import shutil

import pandas as pd
import pytest
from scipy import stats

from made_up_results import settings_for, write_tables
from snpbench.evaluation.results import Results
from snpbench.report import methods, published
from snpbench.report.data_figures import MEASURES, TRAITS, profile_plates
from snpbench.report.findings import Findings
from snpbench.report.page import write_report
from snpbench.report.style import Plate, encoder_colours, new_figure
from snpbench.storage import write_tsv

QUIET_BROWSER = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def text_of(store):
    return html.unescape((store.folder / "report.html").read_text("utf-8"))


def test_the_page_sorts_and_filters_offline_and_keeps_names_as_text(full, require, awkward):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "chromium is not installed")
    _, store = full
    summary, address = store.table("summary"), (store.folder / "report.html").as_uri()
    complaints, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        board = page.locator("#leaderboard")

        def column(title):
            titles = [text.strip() for text in board.locator("th").all_inner_texts()]
            return board.locator(f"td:nth-child({titles.index(title) + 1})").all_inner_texts()

        def scores(rows, ascending):
            expected = rows.estimate.sort_values(ascending=ascending)[:15]
            return pytest.approx(list(expected), abs=6e-4)

        assert page.title() == page.locator("h1").inner_text() == awkward
        assert page.locator("td", has_text="alert(1)").inner_text() == awkward
        assert page.locator(".card").last.bounding_box()["y"] < 500

        held_out = summary.query("split == 'chromosome_cv'")
        for ascending in (False, True):
            board.get_by_role("button", name="Score").click()
            assert list(map(float, column("Score"))) == scores(held_out, ascending)
        board.get_by_role("button", name="Next").click()
        assert len(column("Score")) == len(held_out) - 15

        board.locator("select[name=split]").select_option("")
        board.locator("select[name=encoder]").select_option("hyenadna (untrained)")
        board.locator("input").fill("SVM nerve")
        chosen = summary.query("encoder == 'hyenadna' and model == 'svm' and tissue != 'CD4'")
        assert list(map(float, column("Score"))) == scores(chosen, True)
        assert set(column("Tissue")) == {"Nerve_Tibial (simulated)"}
        board.locator("input").fill(awkward)
        assert board.get_by_role("status").inner_text() == "No row matches."

        board = page.locator("#leakage")
        board.locator("select[name=encoder]").select_option("hyenadna (untrained)")
        assert set(column("Encoder")) == {"hyenadna (untrained)"}
        for other in ("#comparisons", "#leakage"):
            assert page.locator(f"{other} tbody tr").count()
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_each_figure_has_its_files_and_no_clipped_or_overlapping_label(full, plates):
    _, store = full
    expected = {"overview", "cost", "data", "encoder_profile", "cross_qtl_slope"}
    expected |= {f"{kind}_slope_{a}" for kind in ("scores", "splits") for a in ("tss", "cpg")}
    expected |= {"sample_size_slope_tss"}
    files = {path.name for path in (store.folder / "figures").iterdir()}
    assert files == {f"{name}.{suffix}" for name in expected for suffix in ("png", "pdf", "tsv")}
    assert {name: seen["faults"] for name, seen in plates.items() if seen["faults"]} == {}


def test_the_layout_check_sees_overlaps_and_clipping(tmp_path, plates):
    figure = new_figure(2)
    for x, text in ((0.5, "one"), (0.5, "other"), (0.99, "clipped")):
        figure.text(x, 0.5, text)
    Plate("faulty", "Title", "", figure, pd.DataFrame()).save(tmp_path)
    assert plates.pop("faulty")["faults"] == ["clipped", ("other", "one")]


def test_the_split_figure_carries_scipys_t_test(full):
    _, store = full
    runs = store.table("metrics").query("tissue == 'Nerve_Tibial' and model == 'svm'")
    expected = stats.ttest_ind(*(group.pcc for _, group in runs.groupby("split")))
    numbers = pd.read_csv(store.folder / "figures/splits_slope_tss.tsv", sep="\t")
    assert list(numbers.query("level == 'svm'").paper_p) == pytest.approx([expected.pvalue] * 2)


def test_the_page_labels_its_sources_and_hides_secrets_in_addresses(full):
    page = text_of(full[1])
    for label in ("Simulated data:", "Untrained weights:", "Beside the paper", "Case study"):
        assert label in page
    assert "example.org/e.bed" in page
    assert "secret" not in page


def test_our_numbers_stand_beside_the_authors(full):
    settings, store = full
    findings = Findings(settings, store)
    counts = published.row_counts(findings).set_index(["tissue", "length"])
    assert list(counts.loc["CD4", 20001]) == [len(store.rows("CD4", 20001)), 3967]
    runs = store.table("metrics").query("tissue == 'CD4' and split == 'random'")
    row = published.scores(findings).iloc[-1]
    assert (row.ours, row.authors) == pytest.approx(
        (runs[runs.encoder == "onehot"].pcc.mean(), 0.66)
    )


@pytest.mark.parametrize("finished", [(), ("svm",)])
def test_one_run_or_none_still_gives_a_page(tmp_path, finished, plates):
    settings = settings_for(encoders=["kmer"], models=["svm"], splits=["chromosome"])
    store = write_tables(
        tmp_path, settings, status=lambda run: "ok" if run.model in finished else "missing"
    )
    if not finished:
        shutil.rmtree(tmp_path / "data")
    write_report(settings, tmp_path)
    page = text_of(store)
    assert f"{len(finished)} of 4 runs scored" in page
    assert "Partial results" in page
    assert f"Of 4 runs: {4 - len(finished)} missing." in (tmp_path / "verdict.txt").read_text()
    assert ("The dataset of liver is missing" in page) == (not finished)
    assert [seen["faults"] for seen in plates.values() if seen["faults"]] == []


@pytest.mark.parametrize("profiled", [[], [("gpn", True), ("nt", False)]])
def test_a_profile_that_is_empty_or_of_other_weights_is_left_out(tmp_path, profiled):
    store = Results(tmp_path)
    table = pd.DataFrame(profiled, columns=["encoder", "untrained"])
    table = table.reindex(columns=[*table, *MEASURES, *TRAITS])
    write_tsv(store.table_path("encoder_profile"), table)
    assert list(profile_plates(Findings(settings_for(encoders=["gpn"]), store))) == []


def test_methods_follow_the_config():
    tissues = {"liver": {"filters": {"min_pip": 0.9}, "lengths": [101, 2001]}}
    settings = settings_for(
        tissues,
        splits=["chromosome"],
        split_options={"test_chromosomes": [8]},
        statistics={"block_size": 5000},
        model_options={"knn": {"grid": {"k": [100, 300]}}},
    )
    text = methods.paragraph(settings, "9.9")
    for fact in ("posterior at least 0.9", "101 and 2,001 bp", "chromosomes 8.", "5,000 bp blocks"):
        assert fact in text
    assert "variances were multiplied" not in text
    differences = " ".join(methods.differences(settings))
    assert "adds kmer" in differences
    assert "k below 100" not in differences
    assert "k below 100" in " ".join(methods.differences(settings_for()))


def test_an_encoder_keeps_its_colour_and_shares_it_with_none():
    own = {f"k{k}": {"kind": "kmer", "k": k} for k in range(1, 9)}
    colours = encoder_colours(settings_for(encoders=[*own, "nt", "kmer"], encoder_options=own))
    assert len(set(colours.values())) == 10
    assert colours["kmer"] == encoder_colours(settings_for())["kmer"]
