// Keeps the view and the filters in the URL's fragment, and the scroll position, the focus and the
// lengths of lists in the history entry.

const FILTER_NAMES = ["search", "person", "act", "from", "to"];
const SAVE_DELAY_MS = 200;

let route = {};
let viewState = {};

function loadRoute() {
  route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  viewState = { lengths: {}, ...history.state };
}

function formatRoute(target) {
  const entries = Object.entries(target).filter(([, value]) => value || value === 0);
  return `#${new URLSearchParams(entries)}`;
}

function getFilterValues() {
  return Object.fromEntries(FILTER_NAMES.map((name) => [name, route[name]]));
}

/** Returns the route of the list from which the current conversation was opened. */
function getListRoute() {
  return { ...getFilterValues(), view: route.view, tab: route.tab, row: route.row };
}

function saveViewState() {
  viewState.scrollY = scrollY;
  viewState.focusKey = document.activeElement?.dataset?.key;
  history.replaceState(viewState, "");
}

/** Goes to the fragment `hash`, with `state` as its history entry's state. */
function navigate(hash, state, { replace = false } = {}) {
  saveViewState();
  const url = Object.assign(new URL(location.href), { hash });
  history[replace || url.href === location.href ? "replaceState" : "pushState"](state, "", url);
  loadRoute();
}

/** Returns the state in which the target of `link` opens. */
function getLinkState(link) {
  if (link.dataset.key === "back") return viewState.listState ?? {};
  if (!new URLSearchParams(link.hash.slice(1)).has("conversation"))
    return { scrollY: Math.min(scrollY, getToolbarOffset()), focusKey: link.dataset.key };
  const listState = { ...viewState, scrollY, focusKey: link.dataset.key };
  return { listState: route.conversation ? viewState.listState : listState };
}

function getToolbarOffset() {
  return document.querySelector("header").offsetHeight;
}

/** Calls `onRouteChange` now and after each navigation. */
function startRouter(onRouteChange) {
  history.scrollRestoration = "manual";
  let timer;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(saveViewState, SAVE_DELAY_MS);
  });
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    link.focus({ preventScroll: true }); // Touch and Safari do not focus a clicked link.
    navigate(link.hash, getLinkState(link));
    onRouteChange();
  });
  addEventListener("popstate", () => {
    loadRoute();
    onRouteChange();
  });
  loadRoute();
  onRouteChange();
}
