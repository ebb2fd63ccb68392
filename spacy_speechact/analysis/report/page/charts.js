// Renders the charts of acts. Each has labelled axes, and its numbers in a table.

const AUTHOR_PAGE_SIZE = 10;
const MAX_PERIOD_COUNT = 36;
const MAX_PERIOD_LABEL_COUNT = 4;
const MAX_TICK_COUNT = 4;

// A period converts a time to an index, and an index to the time at which it starts.
const monthFormat = createDateFormat({ month: "short", year: "numeric" });
const yearFormat = createDateFormat({ year: "numeric" });
const hourFormat = createDateFormat({
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});
const PERIODS = [
  createFixedPeriod("five minutes", DAY_MS / 288, hourFormat),
  createFixedPeriod("hour", DAY_MS / 24, hourFormat),
  createFixedPeriod("day", DAY_MS, dayFormat),
  createFixedPeriod("week", 7 * DAY_MS, dayFormat, 4 * DAY_MS), // 5 January 1970 was a Monday.
  createMonthPeriod("month", 1, monthFormat),
  createMonthPeriod("quarter", 3, monthFormat),
  createMonthPeriod("year", 12, yearFormat),
  createMonthPeriod("decade", 120, yearFormat),
];

function createFixedPeriod(name, length, format, origin = 0) {
  return {
    name,
    getIndex: (time) => Math.floor((time - origin) / length),
    formatStart: (index) => format.format(origin + index * length),
  };
}

function createMonthPeriod(name, monthCount, format) {
  const countMonths = (date) => date.getUTCFullYear() * 12 + date.getUTCMonth();
  return {
    name,
    getIndex: (time) => Math.floor(countMonths(new Date(time)) / monthCount),
    formatStart: (index) => format.format(new Date(0).setUTCFullYear(0, index * monthCount)),
  };
}

/** Returns a chart's row: the number of `group`'s sentences for each of `acts`, and the total. */
function countActs(label, group) {
  const counts = acts.map(() => 0);
  for (const { act } of group) counts[acts.indexOf(act)]++;
  return { label, counts, total: group.length };
}

/** Returns round numbers from 0 to at least the largest total of `rows`. */
function computeTicks(rows) {
  const maximum = rows.reduce((largest, { total }) => Math.max(largest, total), 1);
  const magnitude = 10 ** Math.max(Math.floor(Math.log10(maximum / MAX_TICK_COUNT)), 0);
  const step = magnitude * [1, 2, 5, 10].find((n) => n * magnitude * MAX_TICK_COUNT >= maximum);
  return Array.from({ length: Math.ceil(maximum / step) + 1 }, (_, index) => index * step);
}

function createAxis(className, labels) {
  const ticks = labels.map((label) => createElement("span", "", createElement("span", "", label)));
  return createElement("div", `axis ${className}`, ticks);
}

/** Returns a stacked bar whose `dimension`, width or height, is in proportion to the last tick. */
function createBar({ label, counts, total }, ticks, dimension) {
  const segments = acts.map((act, index) => {
    const segment = createElement("div", `fill ${getActClass(act)}`);
    segment.style.flexGrow = counts[index] / total;
    return counts[index] && segment;
  });
  const bar = createElement("div", "bar", segments);
  bar.style[dimension] = `${(100 * total) / ticks.at(-1)}%`;
  bar.title = `${label}: ${formatCount(total, "sentence")}`;
  bar.role = "img";
  return bar;
}

function createTable(headers, rows) {
  const createHeader = (scope, text) => Object.assign(createElement("th", "", text), { scope });
  const table = createElement(
    "table",
    "",
    createElement(
      "tr",
      "",
      headers.map((header) => createHeader("col", header)),
    ),
    rows.map(([label, ...cells]) => createElement("tr", "", createHeader("row", label), cells)),
  );
  return Object.assign(createElement("div", "table-scroll", table), { tabIndex: 0 });
}

/** Returns a collapsed table of a chart's rows, which is filled when it is first opened. */
function createCountTable(key, labelHeader, rows) {
  const summary = setKey(createElement("summary", "more", "Table of these numbers"), key);
  const details = createElement("details", "", summary);
  function fillTable() {
    if (!details.open || details.lastChild !== summary) return;
    const cells = rows.map(({ label, counts, total }) => [
      label,
      [...counts, total].map((count) => createElement("td", "", formatNumber(count))),
    ]);
    details.append(createTable([labelHeader, ...acts, "Total"], cells));
  }
  details.open = isPrinting || viewState.lengths[key] > 0;
  details.ontoggle = () => {
    fillTable();
    if (!isPrinting && details.isConnected) viewState.lengths[key] = details.open ? rows.length : 0;
  };
  fillTable();
  return details;
}

function createLegend() {
  const entries = acts.map((act) =>
    createElement("li", "", createElement("span", `fill ${getActClass(act)}`), act),
  );
  return createElement("ul", "legend", entries);
}

function renderAuthorChart(selected) {
  const groups = [...Map.groupBy(selected, ({ message }) => message.author)];
  const rows = sortBy(
    groups.map((group) => countActs(...group)),
    ({ total }) => -total,
  );
  if (!rows.length) return createElement("p", "empty", "No sentences.");
  const ticks = computeTicks(rows);
  const createAuthorRow = (label, track, total) =>
    createElement("div", "author", label, track, createElement("span", "total", total));
  return [
    createAuthorRow(createElement("span"), createAxis("horizontal", ticks.map(formatNumber))),
    createPagedList("authors", rows, {
      pageSize: AUTHOR_PAGE_SIZE,
      renderRecord: (row) =>
        createAuthorRow(
          createText(row.label),
          createBar(row, ticks, "width"),
          formatNumber(row.total),
        ),
    }),
    createCountTable("author-table", "Author", rows),
  ];
}

function renderTimeChart(selected) {
  const dated = selected.filter(({ message }) => isDate(message.time));
  const timeRange = getTimeRange(dated.map(({ message }) => message));
  if (!timeRange) return createElement("p", "empty", "No dated messages.");
  const period =
    PERIODS.find(
      ({ getIndex }) => getIndex(timeRange[1]) - getIndex(timeRange[0]) < MAX_PERIOD_COUNT,
    ) ?? PERIODS.at(-1);
  const [firstIndex, lastIndex] = timeRange.map(period.getIndex);
  const groups = Map.groupBy(dated, ({ message }) => period.getIndex(message.time));
  const rows = Array.from({ length: lastIndex - firstIndex + 1 }, (_, offset) =>
    countActs(period.formatStart(firstIndex + offset), groups.get(firstIndex + offset) ?? []),
  );
  const ticks = computeTicks(rows);
  const plot = createElement(
    "div",
    "plot",
    rows.map((row) => createBar(row, ticks, "height")),
  );
  plot.style.setProperty("--interval-count", ticks.length - 1);
  plot.style.setProperty("--bar-count", rows.length);

  // Each label spans the columns up to the next label, and starts at its own column.
  const labelStep = Math.ceil(rows.length / MAX_PERIOD_LABEL_COUNT);
  const labels = rows.filter((_, index) => index % labelStep === 0).map(({ label }) => label);
  const periodAxis = createAxis("periods", labels);
  periodAxis.style.setProperty("--label-width", `${(100 * labelStep) / rows.length}%`);
  const undatedCount = selected.length - dated.length;
  return [
    createElement(
      "p",
      "muted",
      `Sentences per ${period.name}`,
      undatedCount && `; ${formatNumber(undatedCount)} have no date`,
    ),
    createElement(
      "div",
      "time-chart",
      createAxis("vertical", ticks.map(formatNumber)),
      plot,
      periodAxis,
    ),
    createCountTable("time-table", "Start", rows),
  ];
}

function renderTransitionTable(selected) {
  const groups = Map.groupBy(
    selected.filter(({ next }) => next),
    ({ act }) => act,
  );
  if (!groups.size) return createElement("p", "empty", "No sentence has another after it.");
  const rows = acts
    .filter((act) => groups.has(act))
    .map((act) => {
      const { counts, total } = countActs(
        act,
        groups.get(act).map(({ next }) => next),
      );
      const cells = counts.map((count) => {
        const text = `${Math.round((100 * count) / total)}% (${formatNumber(count)})`;
        const cell = createElement("td", "heat", text);
        cell.style.setProperty("--fraction", count / total);
        return cell;
      });
      return [act, cells];
    });
  return createTable(["Followed by →", ...acts], rows);
}

function renderCharts({ sentences: selected }) {
  const transitionNote = createElement("span", "muted", "The next sentence’s act, % of each row");
  return createElement(
    "div",
    "columns charts",
    createSection("by-author", "Sentences by author", createLegend(), renderAuthorChart(selected)),
    createSection("over-time", "Over time", createLegend(), renderTimeChart(selected)),
    createSection(
      "transitions",
      "What follows what",
      transitionNote,
      renderTransitionTable(selected),
    ),
  );
}
