// Parses the embedded JSON, and replaces its indices with references.

const DEFAULT_ACTS = ["Statement", "Question", "Suggestion", "Response", "Polite"];
const ACT_STYLE_COUNT = 8;

const conversations = JSON.parse(document.getElementById("data").textContent);
const conversationsByKey = new Map();
conversations.forEach(linkConversation);
disambiguateTitles();

const messages = conversations.flatMap((conversation) => conversation.messages);
const sentences = conversations.flatMap((conversation) => conversation.sentences);
const items = conversations.flatMap((conversation) => conversation.items);
const waits = conversations.flatMap((conversation) => conversation.waits);
const actsInData = new Set(sentences.map((sentence) => sentence.act));
const styledActs = [...actsInData].every((act) => DEFAULT_ACTS.includes(act))
  ? DEFAULT_ACTS
  : [...actsInData].sort();
const acts = styledActs.filter((act) => actsInData.has(act));
// Waits and deadlines are measured against this, so that the page does not change as it ages.
const latestTime = getTimeRange(messages)?.[1];

function linkConversation(conversation, conversationIndex) {
  // The key is in the URL. One made from the id stays valid when the report is written again.
  let key = conversation.key ?? `${conversationIndex + 1}`;
  while (conversationsByKey.has(key)) key += `~${conversationIndex + 1}`;
  conversationsByKey.set(key, Object.assign(conversation, { key }));

  conversation.messages.forEach((message, index) => {
    message.author ||= "Unknown author";
    message.conversation = conversation;
    message.index = index;
    message.sentences = message.segments.filter((segment) => !segment.gap);
    message.sentences.forEach((sentence, sentenceIndex) => {
      sentence.message = message;
      sentence.index = sentenceIndex;
    });
  });
  conversation.sentences = conversation.messages
    .flatMap((message) => message.sentences)
    .filter((sentence) => sentence.act);
  conversation.sentences.forEach((sentence, index, all) => (sentence.next = all[index + 1]));

  const getSentence = (index) => index && conversation.messages[index[0]].sentences[index[1]];
  for (const entry of [...conversation.items, ...conversation.waits]) {
    entry.sentence = getSentence(entry.sentence);
    entry.message = entry.sentence.message;
  }
  for (const item of conversation.items) {
    item.sentence.item = item;
    item.answer = getSentence(item.answer);
    item.outcome = getSentence(item.outcome);
    item.replies = item.replies.map(getSentence);
    for (const reply of item.replies) (reply.repliedItems ??= []).push(item);
  }
}

/** Adds the opening words to a title that is missing or repeated, such as a channel's name. */
function disambiguateTitles() {
  for (const [title, group] of Map.groupBy(conversations, ({ title }) => title || "")) {
    if (title && group.length === 1) continue;
    for (const conversation of group) {
      const opening =
        conversation.sentences.find(({ act }) => act !== "Polite") ?? conversation.sentences[0];
      const text = opening && opening.text !== title && truncate(opening.text, 70);
      conversation.title =
        [title || conversation.id, text].filter(Boolean).join(": ") || "Untitled";
    }
  }
}

function isOpen(item) {
  return item.status === "open" || item.status === "accepted";
}

function getDueTime(item) {
  return item.due ? Date.parse(item.due) : Infinity;
}

function isOverdue(item) {
  return isOpen(item) && getDueTime(item) + DAY_MS <= latestTime;
}

function getActClass(act) {
  return `act-${styledActs.indexOf(act) % ACT_STYLE_COUNT}`;
}

/** Returns [earliest, latest] of the records' dates, or undefined if none has one. */
function getTimeRange(records) {
  const times = records.map(({ time }) => time).filter(isDate);
  if (!times.length) return undefined;
  return [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))];
}

function countDistinct(records, getKey) {
  return new Set(records.map(getKey)).size;
}

/** Returns a stable copy of `records` in ascending order of the number that `getKey` returns. */
function sortBy(records, getKey) {
  return records
    .map((record) => [getKey(record), record])
    .sort(([a], [b]) => (a > b) - (a < b))
    .map(([, record]) => record);
}
