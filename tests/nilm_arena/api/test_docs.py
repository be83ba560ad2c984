from django.core.management import call_command

from tests.support.browser import sign_up


def test_the_schema_is_valid_and_made_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "openapi: 3.1.0" in (tmp_path / "schema.yaml").read_text()


def test_the_page_makes_a_change_as_the_signed_in_user_and_asks_no_other_host(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    name = sign_up(page, site)
    page.goto(f"{site.url}/api/v1/#/datasets/datasets_create")
    page.get_by_role("button", name="Try it out").click()
    page.locator("textarea").fill(f'{{"slug": "{name}"}}')
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text("201", exact=True).wait_for()
    assert all(url.startswith((site.url, "data:", "blob:")) for url in asked)
