// Creates DOM elements. Users' text enters the page only as text nodes, through `createElement`.

const MIN_PAGE_INCREMENT = 25;

// While this is true, lists and conversations are rendered whole.
let isPrinting = false;

/** Falsy children are skipped, and arrays of children are flattened. */
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** Isolates the direction of users' text, and highlights the search terms in it. */
function createText(text, className = "") {
  return createElement("bdi", className, highlightTerms(text));
}

function createButton(className, onclick, ...children) {
  return Object.assign(createElement("button", className, children), { type: "button", onclick });
}

/** Makes `element` focusable by script, under a `key` that identifies it across renders. */
function setKey(element, key) {
  element.dataset.key = key;
  if (element.tabIndex < 0) element.tabIndex = -1;
  return element;
}

function findByKey(key) {
  return key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

function createLink(className, target, key, ...children) {
  const link = createElement("a", className, children);
  link.href = formatRoute(target);
  return setKey(link, key);
}

/** Returns a link to the source if `url` is http or https, and otherwise undefined. */
function createSourceLink(url, label) {
  if (!/^https?:\/\//i.test(url ?? "") || !URL.canParse(url)) return undefined;
  const link = createElement("a", "source", `${label} on ${new URL(url).host} ↗`);
  return Object.assign(link, { href: url, target: "_blank", rel: "noopener noreferrer" });
}

function createFacts(...facts) {
  const children = facts.filter(Boolean).map((fact, index) => [index && " · ", createText(fact)]);
  return createElement("span", "muted facts", children);
}

function createBadge(tone, text) {
  return createElement("span", `badge ${tone}`, text);
}

function createSection(id, title, headingExtra, ...children) {
  const heading = createElement("div", "heading", createElement("h2", "", title), headingExtra);
  return Object.assign(createElement("section", "card", heading, children), { id });
}

/**
 * Renders the first `pageSize` records and a button for more. The list starts long enough to
 * include the record for which `containsRow` is true.
 */
function createPagedList(key, records, { pageSize, renderRecord, containsRow, emptyText }) {
  if (!records.length) return createElement("p", "empty", emptyText);
  const list = createElement("div", "list");
  const button = createButton("more", () => {
    const start = list.childElementCount;
    viewState.lengths[key] = start + Math.max(pageSize, MIN_PAGE_INCREMENT);
    extendList(viewState.lengths[key]);
    const row = list.children[start];
    (row.matches("a") ? row : (row.querySelector("a") ?? setKey(row, `${key}-${start}`))).focus();
    saveViewState();
  });
  function extendList(length) {
    for (const record of records.slice(list.childElementCount, length))
      list.append(renderRecord(record));
    const remainingCount = records.length - list.childElementCount;
    button.hidden = !remainingCount;
    button.textContent = `Show more (${formatNumber(remainingCount)} left)`;
  }
  const rowIndex = route.row && containsRow ? records.findIndex(containsRow) : -1;
  extendList(isPrinting ? Infinity : Math.max(viewState.lengths[key] ?? pageSize, rowIndex + 1));
  return createElement("div", "", list, button);
}

/** Renders a tab for each of `tabs`, {name: [label, records]}, and the selected tab's records. */
function createTabbedSection(id, title, tabs, renderRecords) {
  const names = Object.keys(tabs);
  const selected = names.includes(route.tab) ? route.tab : names[0];
  const links = Object.entries(tabs)
    .filter(([name, [, records]]) => records.length || [selected, names[0]].includes(name))
    .map(([name, [label, records]]) => {
      const target = { ...getFilterValues(), view: route.view, tab: name };
      const link = createLink(
        "",
        target,
        `tab-${name}`,
        `${label} ${formatNumber(records.length)}`,
      );
      if (name === selected) link.setAttribute("aria-current", "true");
      return link;
    });
  const tabList = createElement("div", "tabs", links);
  return createSection(id, title, tabList, renderRecords(tabs[selected][1]));
}
