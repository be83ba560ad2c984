import re

import httpx
import pytest

from nilm_arena.accounts.models import User
from nilm_arena.accounts.sign_in_links import password_path
from tests.support.command import nilm_arena

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"
ADA = {"username": "ada", "email": "ada@example.org", "password1": PASSWORD}


@pytest.fixture
def ada():
    return User.objects.create_user("ada", "ada@example.org", PASSWORD)


def signed_in(client):
    return client.get("/account/").status_code == 200


def link_in(mail):
    return re.search(r"http://testserver(\S+)", mail.body)[1]


def choose_password(client, link, password):
    form = client.get(link, follow=True).request["PATH_INFO"]
    client.post(form, {"password1": password, "password2": password})


def test_closed_sign_up_makes_no_account(client, settings):
    settings.SIGN_UP_OPEN = False
    assert "Sign-up is closed" in client.post("/account/signup/", ADA).text
    assert not User.objects.exists()


def test_with_verification_an_account_works_once_its_link_is_followed(client, settings, mailoutbox):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    client.post("/account/signup/", ADA)
    assert not signed_in(client)
    client.post(link_in(mailoutbox[0]))
    client.post("/account/login/", {"login": "ada", "password": PASSWORD})
    assert signed_in(client)


def test_a_reset_link_works_once_and_the_page_does_not_say_who_has_an_account(client, ada, mailoutbox):
    pages = [
        client.post("/account/password/reset/", {"email": each}) for each in (ada.email, "no@example.org")
    ]
    assert pages[0].url == pages[1].url
    [mail] = mailoutbox
    for password in ("the first new phrase", "the second new phrase"):
        choose_password(client, link_in(mail), password)
        client.logout()
    ada.refresh_from_db()
    assert ada.check_password("the first new phrase")


def test_the_host_s_link_lets_a_user_without_email_choose_a_password(client, owner):
    choose_password(client, password_path(owner), PASSWORD)
    assert signed_in(client)


@pytest.mark.parametrize("page", ["/account/login/", "/admin/login/"])
def test_guessing_a_password_is_cut_off(client, ada, page):
    User.objects.update(is_staff=True)
    for attempt in range(5):
        client.post("/account/login/", {"login": "ada", "password": f"guess {attempt}"})
    client.post(page, {"login": "ada", "username": "ada", "password": PASSWORD})
    assert not signed_in(client)


def test_the_host_makes_staff_but_is_asked_before_promoting_a_sign_up(site):
    def become(*arguments):
        link = nilm_arena("user", *arguments, "--port", site.port, env=site.env).stdout.strip()
        browser = httpx.Client(follow_redirects=True, timeout=120)
        form = browser.get(link).url
        fields = {"password1": PASSWORD, "password2": PASSWORD}
        browser.post(form, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        return browser.get(f"{site.url}/staff/").status_code

    assert (become("a-host", "--staff"), become("admin")) == (200, 404)
    refused = nilm_arena("user", "admin", "--staff", env=site.env)
    assert (refused.returncode, refused.stdout.strip()) == (1, "")
    assert "Make that person staff?" in refused.stderr
