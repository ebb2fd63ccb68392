// Renders the header: the size of the selection and its key figures.

function renderScope(selection) {
  const countAuthors = (records) => countDistinct(records, ({ author }) => author);
  const formatShare = (count, total, ...nouns) =>
    (selection.isFiltered ? `${formatNumber(count)} of ` : "") + formatCount(total, ...nouns);
  const timeRange = getTimeRange(selection.messages);
  document.getElementById("scope").textContent = [
    formatShare(selection.conversations.length, conversations.length, "conversation"),
    formatShare(selection.messages.length, messages.length, "message"),
    formatShare(countAuthors(selection.messages), countAuthors(messages), "person", "people"),
    timeRange && dayFormat.formatRange(...timeRange),
  ]
    .filter(Boolean)
    .join(" · ");
}

function createFigure(name, value, note) {
  return createElement(
    "div",
    "card",
    createElement("span", "name", name),
    createElement("strong", "", value),
    createElement("p", "muted", note),
  );
}

function createAnswerTimeFigure(questions) {
  const durations = questions
    .filter(({ time, answer }) => isDate(time) && isDate(answer?.message.time))
    .map(({ time, answer }) => Math.max(answer.message.time - time, 0))
    .sort((a, b) => a - b);
  const count = durations.length;
  if (!count) return "";
  const median = (durations[(count - 1) >> 1] + durations[count >> 1]) / 2;
  const note = `median of ${formatCount(count, "question")}`;
  return createFigure("Time to an answer", formatDuration(median), note);
}

function renderFigures(selection) {
  const questions = getQuestions(selection);
  const openActions = getActions(selection).filter(isOpen);
  const conversationCount = countDistinct(selection.waits, ({ message }) => message.conversation);
  const overdueCount = openActions.filter(isOverdue).length;
  document
    .getElementById("figures")
    .replaceChildren(
      createFigure(
        "People waiting",
        formatNumber(countDistinct(selection.waits, ({ message }) => message.author)),
        `in ${formatCount(conversationCount, "conversation")}`,
      ),
      createFigure(
        "Open questions",
        formatNumber(questions.filter(isOpen).length),
        `of ${formatNumber(questions.length)} asked`,
      ),
      createFigure(
        "Open action items",
        formatNumber(openActions.length),
        `of ${formatNumber(getActions(selection).length)}` +
          (overdueCount ? `; ${formatNumber(overdueCount)} past due` : ""),
      ),
      createAnswerTimeFigure(questions),
    );
}
