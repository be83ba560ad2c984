"""Steps that many tests take in the browser."""

import uuid


def sign_up(page, site):
    """Make a new user, who is then signed in."""
    name = f"user-{uuid.uuid4().hex[:8]}"
    page.goto(f"{site.url}/account/signup/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(uuid.uuid4().hex)
    page.get_by_role("button", name="Sign Up").click()
    page.get_by_role("link", name=name).wait_for()
    return name


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, path):
    page.get_by_label("Choose files").set_input_files(path)


def upload(page, site, path, slug, bring=choose):
    page.goto(f"{site.url}/datasets/new/")
    bring(page, path)
    page.get_by_label("Short name").fill(slug)
    press(page, "Upload")
