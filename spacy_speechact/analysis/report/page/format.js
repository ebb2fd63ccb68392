// Formats numbers, dates and text for display.

const DAY_MS = 86_400_000;

const numberFormat = new Intl.NumberFormat("en");
const dayFormat = createDateFormat({ day: "numeric", month: "short", year: "numeric" });
const minuteFormat = createDateFormat({ dateStyle: "medium", timeStyle: "short" });

function createDateFormat(options) {
  return new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
}

function formatNumber(number) {
  return numberFormat.format(number);
}

function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

function formatPeople(count) {
  return formatCount(count, "person", "people");
}

/** A `time` is epoch milliseconds, or a string such as a position in a recording, or undefined. */
function isDate(time) {
  return typeof time === "number";
}

function formatTime(time, format = dayFormat) {
  return isDate(time) ? format.format(time) : time?.replace(/(:\d\d)\.\d+$/, "$1");
}

function formatDuration(milliseconds) {
  const hours = (24 * milliseconds) / DAY_MS;
  if (hours >= 48) return formatCount(Math.round(hours / 24), "day");
  if (hours >= 1.5) return formatCount(Math.round(hours), "hour");
  return `${Math.round(hours * 60)} min`;
}

function truncate(text, maxLength) {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, "")}…`;
}
