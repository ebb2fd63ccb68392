// Renders the lists: who is waiting, what is due, questions and action items.

const PEOPLE_PAGE_SIZE = 8;
const PERSON_ROW_PAGE_SIZE = 3;
const ITEM_PAGE_SIZE = 25;
const MAX_ITEM_LENGTH = 280;

// Each status has a symbol as well as a tone, so that colour is not the only cue.
const STATUSES = {
  open: { label: "Open", symbol: "○", tone: "warning" },
  accepted: { label: "Accepted", symbol: "◐", tone: "info" },
  answered: { label: "Answered", symbol: "✓", tone: "success" },
  done: { label: "Done", symbol: "✓", tone: "success" },
  declined: { label: "Declined", symbol: "✕", tone: "danger" },
  resolved: { label: "Resolved by author", symbol: "✓", tone: "neutral" },
  closed: { label: "Closed", symbol: "–", tone: "neutral" },
  unknown: { label: "Replies missing", symbol: "?", tone: "neutral" },
};
const WAIT_REASONS = {
  question: "Question",
  request: "Request",
  failed_answer: "Answer did not work",
  no_reply: "No reply",
};

function getQuestions(selection) {
  return selection.items.filter(({ kind }) => kind === "question");
}

function getActions(selection) {
  return selection.items.filter(({ kind }) => kind !== "question");
}

function getRowKey(prefix, { message, sentence }) {
  return [prefix, message.conversation.key, message.index, sentence.index].join("-");
}

function createStatusBadge({ kind, status }) {
  const { label, symbol, tone } = STATUSES[status];
  const isPromise = kind === "commitment" && status === "accepted";
  return createBadge(tone, `${symbol} ${isPromise ? "Promised" : label}`);
}

function createDueBadge(item) {
  if (!item.dueText) return undefined;
  if (!item.due) return createBadge("neutral", `Due: ${truncate(item.dueText, 40)}`);
  const date = formatTime(getDueTime(item));
  return isOverdue(item)
    ? createBadge("danger", `Was due ${date}`)
    : createBadge("neutral", `Due ${date}`);
}

function formatProbability({ probability }) {
  return probability !== undefined && `${Math.round(100 * probability)}% likely open`;
}

/** Returns a link from an item or wait to its sentence in the conversation. */
function createRow(prefix, entry, badges, facts, reply) {
  const key = getRowKey(prefix, entry);
  const title = truncate(entry.message.conversation.title, 60);
  return createLink(
    "row",
    { ...getSentenceRoute(entry.sentence), row: key },
    key,
    createText(isPrinting ? entry.text : truncate(entry.text, MAX_ITEM_LENGTH), "row-text"),
    reply &&
      createElement(
        "span",
        "reply",
        createElement("b", "", createText(reply.message.author)),
        ": ",
        createText(truncate(reply.text, 180)),
      ),
    createElement("span", "row-details", badges, createFacts(...facts, title)),
  );
}

function createWaitRow(wait) {
  const duration = isDate(wait.time) && latestTime - wait.time;
  const reason = WAIT_REASONS[wait.kind];
  const label = duration >= DAY_MS ? `${reason} · ${formatDuration(duration)}` : reason;
  return createRow("wait", wait, createBadge("warning", label), [
    wait.assignee && `waiting on ${wait.assignee}`,
    formatTime(wait.time),
    formatProbability(wait),
  ]);
}

function createItemRow(item) {
  const isRequest = item.kind === "request";
  return createRow(
    "item",
    item,
    [createStatusBadge(item), createDueBadge(item)],
    [
      `${item.kind === "commitment" ? "by" : "from"} ${item.message.author}` +
        (isRequest && item.assignee ? ` to ${item.assignee}` : ""),
      formatTime(item.time),
      isOpen(item) && formatProbability(item),
    ],
    item.outcome,
  );
}

/** Renders `groups`, [[name, entries], ...], as a heading and a paged list for each person. */
function createPersonList(prefix, groups, renderRecord, emptyText) {
  const containsRow = (entry) => getRowKey(prefix, entry) === route.row;
  return createPagedList(prefix, groups, {
    pageSize: PEOPLE_PAGE_SIZE,
    containsRow: ([, entries]) => entries.some(containsRow),
    emptyText,
    renderRecord: ([name, entries]) =>
      createElement(
        "div",
        "person",
        createElement(
          "h3",
          "",
          name ? createText(name) : "Nobody named",
          createElement("span", "count", formatNumber(entries.length)),
        ),
        createPagedList(`${prefix}-${name}`, entries, {
          pageSize: route.person ? ITEM_PAGE_SIZE : PERSON_ROW_PAGE_SIZE,
          renderRecord,
          containsRow,
        }),
      ),
  });
}

function renderOverview(selection) {
  const sortedWaits = sortBy(selection.waits, ({ time }) => (isDate(time) ? time : Infinity));
  const waitGroups = [...Map.groupBy(sortedWaits, ({ message }) => message.author)];
  const openActions = sortBy(getActions(selection).filter(isOpen), getDueTime);
  const actionGroups = sortBy(
    [...Map.groupBy(openActions, ({ assignee }) => assignee)],
    ([name]) => !name,
  );
  const createNote = (text) =>
    createElement("span", "muted", text, isDate(latestTime) && `, as of ${formatTime(latestTime)}`);
  return createElement(
    "div",
    "columns",
    createSection(
      "waiting",
      "Who is waiting",
      createNote("Longest wait first"),
      createPersonList("wait", waitGroups, createWaitRow, "Nobody is waiting."),
    ),
    createSection(
      "due",
      "What is due",
      createNote("Earliest first"),
      createPersonList("item", actionGroups, createItemRow, "Nothing is due."),
    ),
  );
}

function renderItemList(id, title, selectedItems) {
  const sorted = sortBy(selectedItems, ({ time }) => (isDate(time) ? -time : Infinity));
  const tabs = { all: ["All", sorted] };
  for (const [status, { label }] of Object.entries(STATUSES))
    tabs[status] = [label, sorted.filter((item) => item.status === status)];
  return createTabbedSection(id, title, tabs, (records) =>
    createPagedList(id, records, {
      pageSize: ITEM_PAGE_SIZE,
      renderRecord: createItemRow,
      containsRow: (item) => getRowKey("item", item) === route.row,
      emptyText: "None found.",
    }),
  );
}
