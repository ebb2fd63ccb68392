// Renders the view that the route names, and restores the reader's position in it.

const VIEWS = new Map([
  ["waiting", { label: "Waiting and due", render: renderOverview }],
  [
    "questions",
    {
      label: "Questions",
      render: (selection) => renderItemList("questions", "Questions", getQuestions(selection)),
    },
  ],
  [
    "actions",
    {
      label: "Action items",
      render: (selection) => renderItemList("actions", "Action items", getActions(selection)),
    },
  ],
  ["conversations", { label: "Conversations", render: renderConversationList }],
  ["charts", { label: "Charts", render: renderCharts }],
]);

const reportTitle = document.title;
const main = document.querySelector("main");

function renderNavigation(currentView) {
  const links = [...VIEWS].map(([name, view]) => {
    const link = createLink("", { ...getFilterValues(), view: name }, `view-${name}`, view.label);
    if (view === currentView) link.setAttribute("aria-current", "page");
    return link;
  });
  document.querySelector("nav").replaceChildren(...links);
}

function renderPage() {
  const view = VIEWS.get(route.view) ?? VIEWS.get("waiting");
  const selection = getSelection();
  renderFilters();
  renderScope(selection);
  renderFigures(selection);
  renderNavigation(view);
  const content = route.conversation
    ? renderConversation(selection, view.label.toLowerCase())
    : view.render(selection);
  main.replaceChildren(...[content].flat());
  const viewTitle = conversationsByKey.get(route.conversation)?.title ?? (route.view && view.label);
  document.title = viewTitle ? `${viewTitle} · ${reportTitle}` : reportTitle;
}

/** Returns the element that the URL points to: a sentence, a conversation's heading or a row. */
function findRouteTarget() {
  if (!route.conversation) return findByKey(route.row);
  const sentence = getTargetSentence();
  const heading = main.querySelector("h2");
  return sentence ? findByKey(getSentenceKey(sentence)) : heading && setKey(heading, "heading");
}

function restorePosition() {
  const target = findRouteTarget();
  const element = findByKey(viewState.focusKey) || target;
  element?.focus({ preventScroll: true });
  if (viewState.scrollY !== undefined) scrollTo(0, viewState.scrollY);
  else if (!target) scrollTo(0, 0);
  else target.scrollIntoView({ block: target.matches("h2") ? "nearest" : "center" });
}

function setPrinting(value) {
  if (isPrinting === value) return;
  if (value) saveViewState();
  isPrinting = value;
  renderPage();
  if (!value) restorePosition();
}

function startPage() {
  // The style sheet keeps focused elements and the back link clear of the sticky toolbar.
  const toolbar = document.getElementById("toolbar");
  new ResizeObserver(() =>
    document.documentElement.style.setProperty("--toolbar-height", `${toolbar.offsetHeight}px`),
  ).observe(toolbar);
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  startFilters(() => {
    renderPage();
    scrollTo(0, viewState.scrollY);
  });
  startRouter(() => {
    renderPage();
    restorePosition();
  });
}

startPage();
