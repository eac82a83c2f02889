"""The pages in headless Chromium."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.report.samples import full_report
from tests.support import command
from tfmeta.proto import Feature, FeatureType, Schema

pytestmark = pytest.mark.heavy

MARKUP = '"></script></style><img src=x onerror="document.title=1" data-planted>{{ 7 * 7 }}'
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file. Afterwards, insists that it asked for nothing else and logged no error."""
    file, pages, events = tmp_path / "page.html", [], []

    def opened(html, width=1200, scheme="light"):
        file.write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        pages.append(page)
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(file.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert events == []


def drifted_report(name, value):
    feature = Feature(name=name, type=FeatureType.BYTES, string_domain={"value": ["a"]})
    feature.drift_comparator.infinity_norm.threshold = 0.1
    data, previous = pa.table({name: ["a", value], "n": [1e-300, 1e300]}), pa.table({name: ["a"]})
    return tfmeta.validate(data, Schema(feature=[feature]), previous=previous, with_statistics=True)


def test_markup_in_names_and_values_is_shown_as_text(show):
    page = show(drifted_report(MARKUP, MARKUP).to_html())
    assert page.locator("[data-planted]").count() == 0
    assert page.title().startswith("FAILED")
    assert MARKUP in page.locator(".finding h3").all_text_contents()
    assert MARKUP in page.locator(".card bdi").all_text_contents()


CONTRAST = """(element) => {
  const luminance = (colour) => {
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = colour.match(/[0-9.]+/g).map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let behind = element;
  while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  return luminance(getComputedStyle(element).color) / luminance(getComputedStyle(behind).backgroundColor);
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks(show, scheme):
    for report in (full_report(), drifted_report("x", "b")):
        elements = show(report.to_html(), scheme=scheme).locator("body *:not(svg, svg *, script, i)")
        ratios = elements.evaluate_all(f"(all) => all.map({CONTRAST})")
        assert min(ratio if scheme == "dark" else 1 / ratio for ratio in ratios) >= 4.5


def test_long_names_and_values_fit_a_narrow_screen(show):
    page = show(drifted_report("name" * 50, "value" * 500).to_html(), width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_filter_finds_one_of_a_thousand_features(show):
    data = pa.table({f"Sensor_{index:03}": [index, index + 1] for index in range(1000)})
    schema = Schema(feature=[Feature(name=n, type=FeatureType.INT, int_domain={"max": 999}) for n in data.schema.names])
    page = show(tfmeta.validate(data, schema, with_statistics=True).to_html())
    shown = page.locator("[data-feature]:not([hidden]) h3")
    assert shown.count() == 1001
    page.keyboard.type("/sensor_04")
    assert shown.all_text_contents() == [f"Sensor_04{digit}" for digit in range(10)]
    assert page.locator("#matches").text_content() == "10 of 1,000"
    assert page.locator("#anomalies").is_hidden()
    page.fill("#filter", "")
    assert shown.count() == 1001


def test_cards_far_down_the_page_are_drawn_without_scrolling(show):
    data = pa.table({f"c{index}": [index] for index in range(200)})
    page = show(tfmeta.validate(data, tfmeta.infer_schema(data), with_statistics=True).to_html())
    assert page.locator(".card svg").last.evaluate("(chart) => chart.checkVisibility({contentVisibilityAuto: true})")


def test_a_chart_of_a_history_tells_the_run_under_the_pointer(show, tmp_path):
    for day in (1, 2, 3):
        tfmeta.save_statistics(
            tfmeta.compute_statistics(pa.table({MARKUP: [7] * day})), tmp_path / f"2026-03-0{day}.pb"
        )
    command("history", "*.pb", "--html", "history.html", cwd=tmp_path)
    page = show((tmp_path / "history.html").read_text(encoding="utf-8"), width=320)
    assert (page.locator("[data-planted]").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 320)
    assert page.locator("#rows output").text_content() == "2026-03-03: 3"
    page.locator("#rows svg").hover()
    assert page.locator("#rows output").text_content() == "2026-03-02: 2"


def test_a_notebook_and_the_report_keep_their_styles_apart(show):
    page = show(f"<style>h1 {{ display: none }}</style><p id=cell>cell</p>{full_report()._repr_html_()}")
    frame = page.frame_locator("iframe")
    assert frame.locator("h1").is_visible()
    assert page.evaluate("getComputedStyle(cell).marginTop") == "16px"
    frame.locator("#filter").fill("fare")
    assert frame.locator("#matches").text_content() == "1 of 6"


def test_a_slice_opens_to_its_own_charts(show, tmp_path):
    pq.write_table(pa.table({"city": [MARKUP, MARKUP, "Oslo"], "fare": [1.0, 2.0, 9.0]}), tmp_path / "a.parquet")
    command("stats", "a.parquet", "--slice-by", "city", "--html", "stats.html", cwd=tmp_path)
    page = show((tmp_path / "stats.html").read_text(encoding="utf-8"))
    assert page.locator("[data-planted]").count() == 0
    oslo = page.locator("details", has=page.locator("summary", has_text="Oslo"))
    assert oslo.locator("[data-feature=fare]").is_hidden()
    oslo.locator("summary").click()
    assert oslo.locator("[data-feature=fare]").is_visible()
    assert oslo.locator("rect.bar title").all_text_contents() == ["9: 100%"]
    assert oslo.locator("rect.overlay").count() == 3
