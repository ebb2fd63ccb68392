import pytest

from spacy_speechact.errors import InputError
from spacy_speechact.text import own_words
from spacy_speechact.text.html import MAX_HTML_DEPTH, html_to_text
from spacy_speechact.text.markdown import MAX_MARKDOWN_DEPTH, markdown_to_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<p>A <b>b</b>\n c&amp;d</p><p>e<br>f</p>", "A b c&d\n\ne\nf"),
        ("<div>a</div><div>b</div><div><br></div><div>c</div>", "a\nb\n\nc"),
        ("<style>p{}</style><script>x</script><!-- c --><p hidden>h</p>a</html> b", "a b"),
        ("<blockquote>a<blockquote>b</blockquote></blockquote>c", "> a\n>\n> > b\n\nc"),
        ("<ol><li><p>a</p></li><li>b<ul><li>c</ul></ol>", "1. a\n\n2. b\n- c"),
        ("a<pre><code>if x:\n  ```\n</code></pre>b", "a\n\n````\nif x:\n  ```\n````\n\nb"),
        ("<pre>Is it\nlate?</pre>", "Is it\nlate?"),
        ("<table><tr><td>Is it</td><td>late?</td></tr></table>", "Is it late?"),
        ("<aside class='onebox site'><p>Buy now!</p></aside>a", "a"),
        ("<div class='lightbox-wrapper'><a>shot.png 20 KB</a></div>a", "a"),
        ("Ann <ann@example.org> wrote", "Ann <ann@example.org> wrote"),
        ("<blockquote style='margin:0 0 0 40px;border:none'>a</blockquote>", "a"),
    ],
)
def test_html_to_text_renders_elements(html, text):
    assert html_to_text(html) == text


@pytest.mark.parametrize(
    "quote",
    [
        "<div class='gmail_quote'>Is it late?</div>",
        "<div class='ab1yahoo_quoted'><div>Is it late?</div></div>",
        "<hr><div id='divRplyFwdMsg'>Ann</div><div>Is it late?</div>",
        "<aside class='quote'><div>ann:</div><blockquote>Is it late?</blockquote></aside>",
        "<blockquote><pre><code>late()</code></pre></blockquote>",
    ],
)
def test_html_to_text_quotes_reply_containers(quote):
    text = html_to_text(f"<p>No.</p>{quote}")
    assert "late" in text
    assert own_words(text) == [(0, 3)]


def test_html_to_text_keeps_reply_inside_gmail_container():
    html = "<div class='gmail_quote'><blockquote>Late?</blockquote><div>No.</div></div>"
    assert html_to_text(html) == "> Late?\n\nNo."


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("> Is it late?\nNo.", "> Is it late?\n\nNo."),
        ("> > a\n> b\nc", "> > a\n>\n> b\n\nc"),
        ("See **[this](http://example.org)** `x` ![shot](a.png)", "See this x"),
        ("<!-- Describe the bug -->\nIt fails.\nWhy?", "It fails.\nWhy?"),
        ("Is List<String> allowed?", "Is List<String> allowed?"),
        ("```sh\nmake\n```", "```\nmake\n```"),
        ("Run:\n\n    make all", "Run:\n\n```\nmake all\n```"),
        (
            "> [!NOTE]\n> Back up **first**.\n>\n> > Why?\n\nFine.",
            "Back up first.\n\n> Why?\n\nFine.",
        ),
        ("> [!WARNING]\n>\n> It is slow.", "It is slow."),
        (">!Did he break it?!< I think so.", "Did he break it? I think so."),
        (">! He did.", "He did."),
        (">!important is needed", "> !important is needed"),
        ("Why?\n\n" + ">" * 60 + "\nBUILD FAILED", "Why?\n\nBUILD FAILED"),
        ("    I think we should wait.", "I think we should wait."),
        ("a|b\n-|-\n1|2\n3|4", "| a | b |\n| 1 | 2 |\n| 3 | 4 |"),
    ],
)
def test_markdown_to_text_renders_syntax(markdown, text):
    assert markdown_to_text(markdown) == text


def test_converters_keep_text_below_depth_limit():
    assert html_to_text("<div>" * (MAX_HTML_DEPTH - 1) + "deep") == "deep"
    assert markdown_to_text(">" * (MAX_MARKDOWN_DEPTH - 1) + " deep").endswith("> deep")


@pytest.mark.parametrize("tags", ["<div>", "<dd><li>", "<p><b id=1>a", "<div><!--</div>-->"])
def test_html_to_text_rejects_unbounded_nesting(tags):
    with pytest.raises(InputError, match="nested too deeply"):
        html_to_text(tags * 100_000)


def test_converters_reject_nesting_above_limit():
    with pytest.raises(InputError, match="1,000 elements"):
        html_to_text("<div>" * (MAX_HTML_DEPTH + 1))
    for marker in ("> - ", "- "):
        with pytest.raises(InputError, match="50 levels"):
            markdown_to_text(marker * (MAX_MARKDOWN_DEPTH + 1) + " deep")


@pytest.mark.parametrize("above", ["", "<details><summary>Log</summary>\n\nx\n</details>\n"])
def test_markdown_to_text_keeps_words_in_angle_brackets(above):
    words = "Use List<String>, Vec<U>, <name> or a <table> here."
    assert markdown_to_text(above + words).endswith(words)
