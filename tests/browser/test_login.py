"""The OIDC login, against a real identity provider on loopback."""

import threading
from pathlib import Path

import oidc_provider_mock
import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from fceval_core.ui.shell import login
from tests.browser.steps import press
from tests.support import ride_cases, rides, scored, write_lines

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the provider uses old parts of Authlib
SETTINGS = {"client_id": "id", "client_secret": "secret", "server_metadata_url": "url"}


@pytest.mark.parametrize(
    ("auth", "names"),
    [
        (SETTINGS, ["default"]),
        (SETTINGS | {"client_kwargs": {"prompt": "login"}}, ["default"]),
        ({"google": SETTINGS}, ["google"]),
        ({"google": SETTINGS, "okta": SETTINGS, "logout_params": {"federated": "1"}}, ["google", "okta"]),
        (SETTINGS | {"google": SETTINGS}, ["default", "google"]),
        ({"default": SETTINGS}, ["default"]),
        ({}, ["default"]),
    ],
)
def test_the_providers_on_offer(auth, names):
    assert login.providers({"cookie_secret": "secret", **auth}) == names


@pytest.mark.parametrize(
    ("user", "allowed"),
    [
        ({"email": "Dev@Example.com"}, True),
        ({"email": "pm@example.org", "email_verified": True}, True),
        ({"email": "pm@notexample.org"}, False),
        ({"email": "pm@example.org", "email_verified": False}, False),
        ({"email": "pm@example.org", "email_verified": "false"}, False),
        ({}, False),
    ],
)
def test_who_is_allowed(monkeypatch, user, allowed):
    monkeypatch.setenv("FCEVAL_ALLOWED_EMAILS", "dev@example.com, @example.org")
    assert login.is_allowed(user) is allowed


@pytest.fixture
def identity_provider(monkeypatch):
    """Whoever types a name into its form gets that name as their email address."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    server = make_server("127.0.0.1", 0, oidc_provider_mock.app(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


def write_secrets(dashboard, identity_provider, sections):
    lines = ["[auth]", f'redirect_uri = "{dashboard.url}/oauth2callback"', f'cookie_secret = "{"0123456789" * 4}"']
    for section in sections:
        if section != "default":
            lines.append(f"[auth.{section}]")
        lines.append(f'client_id = "{section}-client"')
        lines.append('client_secret = "secret"')
        lines.append(f'server_metadata_url = "{identity_provider}/.well-known/openid-configuration"')
    Path(".streamlit").mkdir()
    Path(".streamlit/secrets.toml").write_text("\n".join(lines))


def log_in(page, button, client, email):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_text(client)).to_be_visible()
    page.get_by_placeholder("sub").fill(email)
    press(page, "Authorize")


def log_out(page):
    press(page, "Log out")
    press(page, "End session")  # at the provider
    expect(page.get_by_text("This dashboard is private")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sections", "refused_at", "admitted_at"),
    [(["google"], "google", "google"), (["default", "google", "okta"], "default", "okta")],
)
def test_a_refusal_a_login_and_a_logout(
    fceval, identity_provider, dashboard, page, monkeypatch, sections, refused_at, admitted_at
):
    buttons = {"default": "Log in", "google": "Log in with Google", "okta": "Log in with Okta"}
    write_lines("cases.jsonl", ride_cases(10))
    scored(fceval, "private-model", rides([1]))
    write_secrets(dashboard, identity_provider, sections)
    monkeypatch.setenv("FCEVAL_ALLOWED_EMAILS", "@example.org")
    dashboard.start()
    page.goto(dashboard.url)
    expect(page.get_by_role("button", name="Log in")).to_have_text([buttons[name] for name in sections])

    log_in(page, buttons[refused_at], f"{refused_at}-client", "outsider@example.com")
    expect(page.get_by_text("This account may not use this dashboard")).to_be_visible()
    assert "private-model" not in page.content()
    log_out(page)

    log_in(page, buttons[admitted_at], f"{admitted_at}-client", "pm@example.org")
    expect(page.get_by_text("private-model").first).to_be_visible()
    log_out(page)
    page.goto(f"{dashboard.url}/runs")
    expect(page.get_by_text("This dashboard is private")).to_be_visible()
    assert "private-model" not in page.content()


@pytest.mark.slow
def test_a_provider_that_is_set_up_wrongly_is_explained(identity_provider, dashboard, page):
    write_secrets(dashboard, identity_provider, ["my_company"])
    dashboard.start()
    page.goto(dashboard.url)
    press(page, "Log in with")
    expect(page.get_by_role("alert")).to_contain_text("without underscores")
