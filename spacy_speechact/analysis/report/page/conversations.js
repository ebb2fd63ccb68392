// Renders the list of conversations, and one conversation with its labelled sentences.

const CONVERSATION_PAGE_SIZE = 25;
const MESSAGE_PAGE_SIZE = 60;
const MAX_EXPANDED_LINE_COUNT = 8;
const STATE_LABELS = new Map([
  ["closed", "Closed"],
  ["solved", "Solved"],
  ["incomplete", "Replies missing from the export"],
]);

function getSentenceRoute({ message, index }) {
  const conversation = message.conversation.key;
  return { ...getListRoute(), conversation, message: message.index, sentence: index };
}

function getSentenceKey({ message, index }) {
  return `sentence-${message.index}-${index}`;
}

/** Returns the sentence that the route points to, if there is one. */
function getTargetSentence() {
  const message = conversationsByKey.get(route.conversation)?.messages[Number(route.message)];
  return message?.sentences[Number(route.sentence)];
}

function createConversationDetails(conversation, openItemCount) {
  const stateLabel = STATE_LABELS.get(conversation.state);
  return createElement(
    "span",
    "row-details",
    openItemCount && createBadge("warning", `${formatNumber(openItemCount)} open`),
    stateLabel && createBadge("neutral", stateLabel),
    createFacts(
      formatCount(conversation.messages.length, "message"),
      formatPeople(countDistinct(conversation.messages, ({ author }) => author)),
      formatTime(conversation.messages[0]?.time),
    ),
  );
}

function groupOpenItems(selection) {
  return Map.groupBy(selection.items.filter(isOpen), ({ message }) => message.conversation);
}

function renderConversationList(selection) {
  const openItems = groupOpenItems(selection);
  const getKey = (conversation) => `conversation-${conversation.key}`;
  const renderRecord = (conversation) =>
    createLink(
      "row",
      { ...getListRoute(), conversation: conversation.key, row: getKey(conversation) },
      getKey(conversation),
      createText(conversation.title, "row-text"),
      createConversationDetails(conversation, openItems.get(conversation)?.length),
    );
  const tabs = {
    all: ["All", selection.conversations],
    open: ["With open items", [...openItems.keys()]],
  };
  return createTabbedSection("conversations", "Conversations", tabs, (records) =>
    createPagedList("conversations", records, {
      pageSize: CONVERSATION_PAGE_SIZE,
      renderRecord,
      containsRow: (conversation) => getKey(conversation) === route.row,
      emptyText: "No conversations.",
    }),
  );
}

/** Returns a link that quotes the start of `target`, so that two links can be told apart. */
function createCrossLink(source, target, prefix) {
  return createLink(
    "cross-link",
    getSentenceRoute(target),
    `${getSentenceKey(source)}-to-${getSentenceKey(target)}`,
    prefix,
    createElement("bdi", "", target.message.author),
    ": ",
    createElement("q", "", createElement("bdi", "", truncate(target.text, 60))),
  );
}

function renderSentence(sentence, matches) {
  const { act, item } = sentence;
  const isTinted = act && act !== "Statement";
  const element = createElement(
    "span",
    `sentence ${isTinted ? `tinted ${getActClass(act)}` : act ? "" : "no-act"}`,
    highlightTerms(sentence.text),
    isTinted && createElement("span", "tag", sentence.fineAct ?? act),
  );
  element.classList.toggle("match", matches.has(sentence) && !route.search);
  element.classList.toggle("target", sentence === getTargetSentence());
  return [
    setKey(element, getSentenceKey(sentence)),
    item && [createStatusBadge(item), createDueBadge(item)],
    item?.replies.map((reply) => createCrossLink(sentence, reply, "↓ ")),
    sentence.repliedItems?.map((replied) => createCrossLink(sentence, replied.sentence, "↑ Re ")),
  ];
}

function renderGap({ text, gap }) {
  if (gap === "space") return text;
  const lineCount = text.split("\n").length;
  if (gap === "other" && lineCount <= MAX_EXPANDED_LINE_COUNT)
    return createElement("div", "gap", text);
  const label = gap === "quoted" ? "Quoted" : "Code, header or footer";
  const preview = text.slice(0, 200).replace(/^[>\s]+/gm, "");
  const summary = `${label}, ${formatCount(lineCount, "line")}: ${preview}`;
  return createElement("details", "gap", createElement("summary", "", summary), text);
}

function renderMessage(message, matches) {
  const sender = createElement(
    "div",
    "sender",
    createText(message.author, "name"),
    createFacts(formatTime(message.time, minuteFormat)),
    createSourceLink(message.url, "View"),
  );
  const segments = message.segments.map((segment) =>
    segment.gap ? renderGap(segment) : renderSentence(segment, matches),
  );
  const article = createElement(
    "article",
    "message",
    sender,
    createElement("div", "text", segments),
  );
  return setKey(article, `message-${message.index}`);
}

/** Renders a range of messages around `centre`, with buttons that extend it. */
function renderMessages(conversation, centre, matches) {
  const messageCount = conversation.messages.length;
  const firstIndex = Math.max((centre?.message.index ?? 0) - MESSAGE_PAGE_SIZE / 2, 0);
  viewState.messageRange ??= [firstIndex, Math.min(firstIndex + MESSAGE_PAGE_SIZE, messageCount)];
  let [start, stop] = isPrinting ? [0, messageCount] : viewState.messageRange;

  const renderRange = (from, to) =>
    conversation.messages.slice(from, to).map((message) => renderMessage(message, matches));
  const list = createElement("div", "", renderRange(start, stop));
  const earlierButton = createButton("more", () => {
    const added = renderRange(Math.max(start - MESSAGE_PAGE_SIZE, 0), start);
    list.prepend(...added);
    start -= added.length;
    finishExtension(added.at(-1));
  });
  const laterButton = createButton("more", () => {
    const added = renderRange(stop, stop + MESSAGE_PAGE_SIZE);
    list.append(...added);
    stop += added.length;
    finishExtension(added[0]);
  });
  function updateButtons() {
    earlierButton.hidden = start === 0;
    earlierButton.textContent = `Show earlier messages (${formatNumber(start)})`;
    laterButton.hidden = stop >= messageCount;
    laterButton.textContent = `Show later messages (${formatNumber(messageCount - stop)})`;
  }
  function finishExtension(adjacentMessage) {
    updateButtons();
    adjacentMessage.focus();
    viewState.messageRange = [start, stop];
    saveViewState();
  }
  updateButtons();
  return [earlierButton, list, laterButton];
}

function createNextMatchLink(matches, target) {
  if (!matches.length)
    return createElement("span", "muted", "No sentence here matches the filters");
  const index = matches.indexOf(target);
  const next = matches[(index + 1) % matches.length];
  const label =
    index < 0
      ? `Go to ${formatCount(matches.length, "match", "matches")}`
      : `Match ${formatNumber(index + 1)} of ${formatNumber(matches.length)}${next === target ? "" : ": next"}`;
  return createLink("more", getSentenceRoute(next), "next-match", label);
}

function renderConversation(selection, listLabel) {
  const conversation = conversationsByKey.get(route.conversation);
  const backLink = createLink("more", getListRoute(), "back", `← Back to ${listLabel}`);
  const navigation = createElement("div", "conversation-navigation", backLink);
  if (!conversation)
    return [navigation, createElement("p", "empty", "This report has no such conversation.")];

  const matches = selection.isFiltered
    ? selection.sentences.filter(({ message }) => message.conversation === conversation)
    : [];
  const target = getTargetSentence();
  if (selection.isFiltered) navigation.append(createNextMatchLink(matches, target));
  const section = createSection(
    "conversation",
    createText(conversation.title),
    createSourceLink(conversation.url, "Open"),
    createConversationDetails(conversation, groupOpenItems(selection).get(conversation)?.length),
    renderMessages(conversation, target ?? matches[0], new Set(matches)),
  );
  return [navigation, section];
}
