"""The report in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from spacy_speechact import Conversation, Message
from spacy_speechact.analysis.report import build_page_data, write_page

MARKUP = "</script><!--<img src=x onerror=\"document.title='ran'\"> $title 😀 &amp;"
GET_SEARCH_POSITION = """() => {
    const { x, y } = document.querySelector("[name=search]").getBoundingClientRect();
    return [x + 20, y + 10];
}"""


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=executable, args=arguments)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open the report of labelled conversations. It must raise no error and fetch nothing."""
    pages, errors = [], []

    def open_page(*conversations, title="Report", fragment="", **options):
        path = tmp_path / f"report-{len(pages)}.html"
        write_page(map(build_page_data, conversations), path, title)
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda sent: sent.is_navigation_request() or errors.append(sent.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []


@pytest.fixture
def conversations(build_marked):
    budget = build_marked(
        (
            "ann",
            ("question", "Which year is this for?"),
            ("question", "Which currency is it in?"),
            ("request", "Bo, please send the budget.", {"assignee": "bo"}),
            ("request", "Please share the salaries."),
            ("request", "Please book a room."),
        ),
        (
            "bo",
            ("statement", "It is for 2027.", {"answers": (0, 0)}),
            ("statement", "It is in euros.", {"answers": (0, 1)}),
            ("commitment", "I’ll send it tomorrow.", {"answers": (0, 2), "due_text": "tomorrow"}),
            ("disagree", "No, they are confidential.", {"answers": (0, 3)}),
            ("statement", "Room 4 is booked.", {"answers": (0, 4)}),
        ),
    )
    question = ("question", "Where is the café?", {"open_probability": 0.72})
    lunch = build_marked(("Zoë", question, {"time": "2026-03-09T12:00Z"}), id="l", title="Lunch")
    return budget, lunch


@pytest.fixture
def many_questions(build_marked):
    return [
        build_marked((f"user {index}", ("question", f"Is part {index} in stock?")), id=index)
        for index in range(108)
    ]


def get_texts(page, selector):
    return page.locator(selector).all_text_contents()


def get_focused_text(page):
    return page.evaluate("document.activeElement.firstChild.textContent")


def get_top(locator):
    return locator.evaluate("(element) => Math.round(element.getBoundingClientRect().top)")


def go_back(page):
    page.evaluate("new Promise((resolve) => { onpopstate = () => resolve(); history.back() })")


def test_overview_lists_waits_and_deadlines_by_person(open_report, conversations):
    page = open_report(*conversations)
    assert get_texts(page, "#figures strong") == ["2", "1", "1", "60 min"]
    assert get_texts(page, "#waiting h3 bdi") == ["ann", "Zoë"]
    assert get_texts(page, "#waiting .badge") == ["Request · 7 days", "Question"]
    assert "72% likely open" in get_texts(page, "#waiting .facts")[1]
    assert get_texts(page, "#due h3 bdi") == ["bo"]
    assert get_texts(page, "#due .badge") == ["◐ Accepted", "Was due 3 Mar 2026"]


def test_action_statuses_are_distinct(open_report, conversations):
    page = open_report(*conversations, fragment="#view=actions")
    assert get_texts(page, ".badge:first-child") == ["◐ Accepted", "✕ Declined", "✓ Done"]
    page.get_by_role("link", name="Declined 1").click()
    assert get_texts(page, ".row-text") == ["Please share the salaries."]


def test_cross_links_quote_their_targets(open_report, conversations):
    page = open_report(
        *conversations, fragment=f"#conversation={build_page_data(conversations[0])['key']}"
    )
    labels = get_texts(page, ".cross-link")
    assert len(set(labels)) == len(labels) == 10
    page.locator(".cross-link", has_text="Which currency").click()
    assert get_focused_text(page) == "Which currency is it in?"


def test_list_position_survives_back_and_reload(open_report, many_questions):
    page = open_report(*many_questions, fragment="#view=questions")
    page.get_by_role("button", name="Show more").click()
    row = page.locator(".row").nth(40)
    row.scroll_into_view_if_needed()
    expected_top = get_top(row)
    for return_to_list in (go_back, lambda page: page.get_by_role("link", name="Back to").click()):
        row.click()
        assert get_focused_text(page) == "Is part 40 in stock?"
        conversation_url = page.url
        page.reload()
        assert get_focused_text(page) == "Is part 40 in stock?"
        return_to_list(page)
        expect(row).to_be_focused()
        assert (get_top(row), page.locator(".row").count()) == (expected_top, 50)
    page.reload()
    assert get_top(row) == expected_top

    # A colleague has the URL but no history.
    page = open_report(*many_questions, fragment="#" + conversation_url.partition("#")[2])
    page.get_by_role("link", name="Back to questions").click()
    expect(page.locator(".row").nth(40)).to_be_focused()
    expect(page.locator(".row").nth(40)).to_be_in_viewport()


def test_every_count_follows_the_filters_through_history(open_report, conversations):
    page = open_report(*conversations, fragment="#view=conversations")
    unfiltered = get_texts(page, "#scope, #figures strong, .tabs a, .badge")
    page.fill("[name=search]", "CAFE zoe")
    expect(page.locator(".row-text")).to_have_text(["Lunch"])
    filtered = get_texts(page, "#scope, #figures strong, .tabs a, .badge")
    assert filtered == [
        "1 of 2 conversations · 1 of 3 messages · 1 of 3 people · 9 Mar 2026",
        *("1", "1", "0", "All 1", "With open items 1", "1 open"),
    ]
    page.reload()
    assert get_texts(page, "#scope, #figures strong, .tabs a, .badge") == filtered
    assert page.input_value("[name=search]") == "CAFE zoe"
    go_back(page)
    assert get_texts(page, "#scope, #figures strong, .tabs a, .badge") == unfiltered
    assert page.input_value("[name=search]") == ""
    page.select_option("[name=act]", "Response")
    expect(page.locator(".row-text")).to_have_text(["Budget"])
    assert get_texts(page, ".tabs a, .badge") == ["All 1"]
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".row-text")).to_have_text(["Budget", "Lunch"])


def test_reversed_date_range_offers_to_swap(open_report, conversations):
    page = open_report(*conversations, fragment="#from=2026-03-09&to=2026-03-05")
    page.get_by_role("link", name="Swap the dates").click()
    assert get_texts(page, ".row-text") == ["Where is the café?"]
    assert page.input_value("[name=from]") == "2026-03-05"


def test_search_marks_matches_and_keeps_the_conversation_open(open_report, conversations):
    page = open_report(
        *conversations, fragment=f"#conversation={build_page_data(conversations[0])['key']}"
    )
    page.fill("[name=search]", "i'll")
    expect(page.locator("#conversation mark")).to_have_text(["I’ll"])
    expect(page.locator("[name=search]")).to_be_focused()
    page.get_by_role("link", name="Go to 1 match").click()
    assert get_focused_text(page) == "I’ll"


def test_print_shows_the_filters_and_every_item(open_report, many_questions):
    page = open_report(*many_questions, fragment="#view=questions&search=stock")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".row").count() == 108
    page.emulate_media(media="print")
    expect(page.get_by_text("Filtered by search “stock”")).to_be_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".row").count() == 25


def test_charts_have_axes_and_tables(open_report, many_questions, conversations):
    page = open_report(*many_questions, fragment="#view=charts")
    assert get_texts(page, "#over-time .vertical > span") == ["0", "50", "100", "150"]
    page.locator("#over-time summary").press("Enter")
    expect(page.locator("#over-time td")).to_have_text(["108", "108"])
    page = open_report(*conversations, fragment="#view=charts")
    assert get_texts(page, "#by-author .list .author") == ["ann5", "bo5", "Zoë1"]
    assert get_texts(page, "#transitions tr:nth-child(2) td") == [
        *("50% (1)", "0% (0)", "50% (1)", "0% (0)")
    ]


def test_keyboard_focus_moves_to_new_rows_and_clears_the_toolbar(open_report, many_questions):
    page = open_report(*many_questions, fragment="#view=questions")
    page.get_by_role("button", name="Show more").press("Enter")
    assert get_focused_text(page) == "Is part 25 in stock?"
    toolbar_height = page.locator("#toolbar").bounding_box()["height"]
    for _ in range(15):
        page.keyboard.press("Shift+Tab")
        assert get_top(page.locator(":focus")) >= toolbar_height


def test_long_conversation_is_rendered_in_ranges(open_report, build_marked):
    posts = [("bo", ("statement", "Fine."))] * 500
    page = open_report(build_marked(*posts, ("ann", ("question", "Is it?")), *posts))
    page.locator("#waiting .row").click()
    assert (get_focused_text(page), page.locator(".message").count()) == ("Is it?", 60)
    page.get_by_role("button", name="Show earlier messages").press("Enter")
    expect(page.locator(".message").nth(59)).to_be_focused()
    page.reload()
    assert page.locator(".message").count() == 120
    expected_top = get_top(page.locator(".message").first)
    page.mouse.click(*page.evaluate(GET_SEARCH_POSITION))
    page.keyboard.type("fine")
    expect(page.locator("mark").first).to_be_attached()
    assert get_top(page.locator(".message").first) == expected_top


def test_phone_layout_fits_and_responds_to_touch(open_report, conversations):
    conversations[0].messages[0].author = "Wolfeschlegelsteinhausenbergerdorff" * 2
    page = open_report(*conversations, viewport={"width": 360, "height": 700}, has_touch=True)
    for selector in ("nav a:nth-child(5)", "nav a:nth-child(3)", ".row", ".cross-link"):
        target = page.locator(selector).first
        assert target.bounding_box()["height"] >= 44
        target.tap()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert get_focused_text(page) == "It is for 2027."


def test_repeated_titles_get_their_opening_words(open_report, many_questions):
    page = open_report(*many_questions[:2], fragment="#view=conversations")
    assert get_texts(page, ".row-text") == [f"Budget: Is part {n} in stock?" for n in (0, 1)]


def test_quotations_are_collapsed(open_report):
    message = Message("> An old line\n> and another")
    page = open_report(Conversation([message]), fragment="#conversation=1")
    assert get_texts(page, "details.gap:not([open]) summary")[0].startswith("Quoted, 2 lines")


def test_user_text_stays_text(open_report, build_marked):
    marks = {"assignee": MARKUP, "due_text": MARKUP}
    fields = {"time": MARKUP, "url": "javascript:alert(1)"}
    conversation = build_marked(
        (MARKUP, ("request", MARKUP, marks), ("agree", "\ud83d"), fields),
        id=MARKUP,
        title=MARKUP,
        url="https://example.org/1",
    )
    conversation.messages[0].sentences[1].act = MARKUP
    page = open_report(conversation, title=MARKUP)
    assert page.title() == MARKUP
    assert get_texts(page, "h1, h3 bdi, .row-text") == [MARKUP] * 5
    page.locator("#due .row").click()
    assert [get_focused_text(page), *get_texts(page, "h2, .sender .name")] == [MARKUP] * 3
    links = page.locator("a:not([href^='#'])")
    assert [link.get_attribute("href") for link in links.all()] == ["https://example.org/1"]
    assert page.locator("img").count() == 0


def test_empty_report_and_invalid_routes_render(open_report):
    for conversations in ([], [Conversation([]), Conversation([Message("")])]):
        page = open_report(*conversations)
        assert get_texts(page, ".empty") == ["Nobody is waiting.", "Nothing is due."]
        for fragment in (
            *(f"view={view}" for view in ("questions", "conversations", "charts", "constructor")),
            *("conversation=9", "conversation=2&message=length&sentence=7", "from=x&act=%&row=]"),
        ):
            page.evaluate("(fragment) => { location.hash = fragment }", fragment)
            expect(page.locator("main > *").first).to_be_visible()
