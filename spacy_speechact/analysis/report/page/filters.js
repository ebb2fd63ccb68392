// Synchronises the filter form with the route, and selects the records that match it.

const INPUT_DELAY_MS = 150;

const filterForm = document.getElementById("filters");
let selectionCache = {};

/** Returns a predicate of a sentence, item or wait for each filter that is set. */
function buildPredicates() {
  const { person, act } = route;
  const terms = getSearchTerms();
  const [from, to] = [Date.parse(route.from), Date.parse(route.to) + DAY_MS];
  const hasAct = (record) =>
    [(record.sentence ?? record).act, (record.sentence ?? record).fineAct, record.kind].includes(
      act,
    );
  const getTime = (record) => record.time ?? record.message.time;
  return [
    person && ((record) => record.message.author === person || record.assignee === person),
    act && hasAct,
    !isNaN(from) && ((record) => isDate(getTime(record)) && getTime(record) >= from),
    !isNaN(to) && ((record) => isDate(getTime(record)) && getTime(record) < to),
    terms.length && ((record) => matchesTerms(record, terms)),
  ].filter(Boolean);
}

/** Returns the sentences, items, waits, messages and conversations that match the filters. */
function getSelection() {
  const key = formatRoute(getFilterValues());
  if (selectionCache.key === key) return selectionCache;
  const predicates = buildPredicates();
  selectionCache = { key, isFiltered: false, sentences, items, waits, messages, conversations };
  if (!predicates.length) return selectionCache;

  const select = (records) =>
    records.filter((record) => predicates.every((predicate) => predicate(record)));
  const matches = { sentences: select(sentences), items: select(items), waits: select(waits) };
  const matchedMessages = new Set(
    Object.values(matches)
      .flat()
      .map(({ message }) => message),
  );
  const selectedMessages = messages.filter((message) => matchedMessages.has(message));
  return Object.assign(selectionCache, matches, {
    isFiltered: true,
    messages: selectedMessages,
    conversations: [...new Set(selectedMessages.map(({ conversation }) => conversation))],
  });
}

/** Shows the route's filters in the form, and as text for print. */
function renderFilters() {
  for (const name of FILTER_NAMES) {
    const [control, value] = [filterForm.elements[name], route[name] ?? ""];
    if (control.value !== value) control.value = value;
    // The URL may name a person or act that is not in this report.
    if (control.options && control.value !== value)
      control.append(new Option(value, value, false, true));
  }
  const descriptions = FILTER_NAMES.filter((name) => route[name]).map(
    (name) => `${name} “${route[name]}”`,
  );
  document.getElementById("filter-summary").textContent = descriptions.length
    ? `Filtered by ${descriptions.join(", ")}`
    : "";

  const error = document.getElementById("filter-error");
  error.replaceChildren();
  if (Date.parse(route.from) > Date.parse(route.to)) {
    const swapped = { ...route, from: route.to, to: route.from };
    error.append(
      "“From” is later than “To”, so nothing matches. ",
      createLink("", swapped, "swap-dates", "Swap the dates"),
    );
  }
}

function addFilterOptions() {
  const { person, act: actSelect } = filterForm.elements;
  const names = new Set(messages.map(({ author }) => author));
  for (const { assignee } of [...items, ...waits]) if (assignee) names.add(assignee);
  const options = document.createDocumentFragment();
  for (const name of [...names].sort(new Intl.Collator().compare))
    options.append(new Option(name, name));
  person.append(options);

  const sentencesByAct = Map.groupBy(sentences, ({ act }) => act);
  for (const act of acts) {
    actSelect.append(new Option(act, act));
    const fineActs = new Set(sentencesByAct.get(act).map(({ fineAct }) => fineAct));
    if (fineActs.size < 2) continue;
    for (const fineAct of [...fineActs].filter(Boolean).sort())
      actSelect.append(new Option(`\u2003${fineAct}`, fineAct));
  }
  for (const label of filterForm.querySelectorAll(".date")) label.hidden = !isDate(latestTime);
}

/** Calls `onFilterChange` after a change to the form has been written to the route. */
function startFilters(onFilterChange) {
  addFilterOptions();
  let timer;
  function applyForm(controlName) {
    const values = Object.fromEntries(new FormData(filterForm));
    // Successive keystrokes in one control make one history entry.
    const replace =
      viewState.editedControl === controlName && ["search", "from", "to"].includes(controlName);
    const state = route.conversation
      ? { messageRange: viewState.messageRange, scrollY }
      : { scrollY: Math.min(scrollY, getToolbarOffset()) };
    const target = { ...route, ...values, row: route.conversation && route.row };
    navigate(formatRoute(target), { ...state, editedControl: controlName }, { replace });
    onFilterChange();
  }
  filterForm.oninput = filterForm.onreset = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(applyForm, target.tagName === "INPUT" ? INPUT_DELAY_MS : 0, target.name);
  };
  filterForm.onsubmit = (event) => event.preventDefault();
}
