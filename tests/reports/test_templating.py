"""What holds for every template."""

import jinja2
import pytest

from fceval_core.reports import templating
from fceval_core.reports.views import markup


def test_text_stays_text():
    assert markup.bold("<i>{{ 6 * 7 }}</i> & co") == "<b>&lt;i&gt;{{ 6 * 7 }}&lt;/i&gt; &amp; co</b>"


def test_a_quote_does_not_end_an_attribute():
    assert 'href="review?a=&#34; b=&#39;"' in templating.macro("link", address="review?a=\" b='", content="")


def test_a_value_keeps_its_white_space_and_a_template_adds_none():
    shown = templating.macro("paragraph", css="fc-text", parts=["\n  two\n\n  lines ", markup.bold("<")])
    assert shown == '<div class="fc-text">\n  two\n\n  lines <b>&lt;</b></div>'


def test_backticks_in_a_notice_set_escaped_code():
    notice = markup.notice("error", "Set `<a>` or `b`.")
    assert (
        notice
        == '<div class="fc-notice error" role="alert"><b>✕</b>Set <code>&lt;a&gt;</code> or <code>b</code>.</div>'
    )


def test_a_verbatim_notice_keeps_its_backticks():
    notice = templating.render("verbatim_notice.html", kind="info", parts=["`<c>` ", markup.bold("d")])
    assert "`&lt;c&gt;` <b>d</b>" in notice


def test_a_missing_value_is_an_error():
    with pytest.raises(jinja2.UndefinedError, match="pieces"):
        templating.render("notice.html", kind="info")


def test_no_file_is_read_once_the_templates_are_compiled(monkeypatch):
    templating.compile_all()
    monkeypatch.delattr(jinja2.FileSystemLoader, "get_source")
    assert "Saved." in markup.notice("success", "Saved.")
