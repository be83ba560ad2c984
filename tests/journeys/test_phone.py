"""The main pages at a phone's width."""

from tests.support.browser import sign_up
from tests.support.site import finished, make_benchmark, ok

ROWS = "links => new Set(links.map(link => link.offsetTop)).size"


def test_no_page_is_wider_than_the_screen_and_no_menu_wraps(site, page, events_file):
    make_benchmark(api := site.api("phone"), events_file, "phone", "house-holdout")
    entry = finished(api, ok(api.post("submissions/", json={"benchmark": "phone", "preset": "knn"})))
    page.set_viewport_size({"width": 390, "height": 800})
    sign_up(page, site)
    tabs = [f"/benchmarks/phone/{tab}" for tab in ("", "charts/", "data/", "submit/")]
    for path in ["/", "/benchmarks/", "/benchmarks/new/", "/datasets/phone/", entry["page"], *tabs]:
        assert page.goto(site.url + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        assert {menu.locator("a").evaluate_all(ROWS) for menu in page.get_by_role("navigation").all()} == {
            1
        }, path
