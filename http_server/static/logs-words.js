// What only the page of logs says, in Chinese and English.

import { figure, inChinese } from './words.js';

const zh = {
  /** Texts that logs.html names in data-text and data-label. */
  fixed: {
    stream: '日志流', records: '数据搜索', from: '开始时间', to: '结束时间（不含）', regex: '正则表达式（RE2）', filter: '按字段筛选',
    days: '每天的条数', allDays: '返回所有日期', newest: '最新的在前', oldest: '最早的在前', download: '下载', contextTitle: '日志及其上下文',
  },
  placeholder: '输入用户、订单号、trace id 或任意文字，按回车搜索',
  /** @type {(count: number, day: string) => string} */
  found: (_, day) => ` 条日志${day && `（${day}）`}`,
  /** @type {(day: string, count: number) => string} */
  dayHas: (day, count) => `${day}：${figure(count)} 条`,
  /** @type {(day: string) => string} */
  dayUnread: (day) => `${day}：无法读取`,
  /** @type {(count: number) => string} */
  moreLines: (count) => `展开 ${figure(count)} 行`,
  /** @type {(count: number) => string} */
  moreCharacters: (count) => `展开 ${figure(count)} 个字符`,
  context: '上下文',
  wholeEntry: '已截断，查看全文',
  moreContext: '显示更多上下文',
  contextFailed: '没能读取这条日志',
  missingHelp: '以下日期的日志无法读取，结果和计数都不含它们。请重试，或避开这些日期后再下载；若一直如此，请管理员运行 bole logs verify。',
  nothingHelp: '每个词都要原样出现，英文和数字按整词匹配。请减少搜索词，或放宽时间范围。',
  tips: [['"connection reset"', '完整词组'], ['-DEBUG', '排除'], ['WARN OR ERROR', '任选其一'], ['*Exception', '词的一部分']],
  mend: '请按下面的说明修改搜索词、正则表达式、筛选条件或时间。',
  noLogs: '还没有日志',
  addFiles: '添加日志文件或目录（-data_dir 或 -log_store 要与此节点的相同）：',
  pushLines: '也可以通过 HTTP 发送：',
  preparing: '正在准备文件…',
  preparingHelp: '文件在服务器上生成，你可以继续搜索。',
  /** @type {(done: number, days: number, entries: number) => string} */
  prepared: (done, days, entries) => `已完成 ${figure(done)} / ${figure(days)} 天，共 ${figure(entries)} 条`,
  ready: '文件已就绪',
  /** @type {(name: string, entries: number, size: string) => string} */
  readyHelp: (name, entries, size) => `${name}：${figure(entries)} 条日志，${size}。服务器会保留一天。`,
  save: '保存文件',
  discard: '从服务器删除',
  receiving: '正在接收文件…',
  downloadFailed: '下载失败',
};

/** @param {number} count */
const entries = (count) => (count === 1 ? 'entry' : 'entries');

/** @type {typeof zh} */
const en = {
  fixed: {
    stream: 'Stream', records: 'Records', from: 'From', to: 'To (excluded)', regex: 'Regex (RE2)', filter: 'Filter by fields',
    days: 'Entries by day', allDays: 'Back to all days', newest: 'Newest first', oldest: 'Oldest first', download: 'Download', contextTitle: 'Entry in context',
  },
  placeholder: 'Type a user, an order, a trace id or any words, and press Enter',
  found: (count, day) => ` ${entries(count)}${day && ` on ${day}`}`,
  dayHas: (day, count) => `${day}: ${figure(count)} ${entries(count)}`,
  dayUnread: (day) => `${day}: cannot be read`,
  moreLines: (count) => `Show ${figure(count)} lines`,
  moreCharacters: (count) => `Show ${figure(count)} characters`,
  context: 'Context',
  wholeEntry: 'Cut short: show all',
  moreContext: 'Show more context',
  contextFailed: 'This entry could not be read',
  missingHelp: 'These days cannot be read, so results and counts lack them. Try again, or leave them out of the range to download. ' +
    'If this lasts, ask your administrator to run bole logs verify.',
  nothingHelp: 'Every term must appear as typed, and as whole words. Use fewer terms, or a wider range of time.',
  tips: [['"connection reset"', 'exact phrase'], ['-DEBUG', 'leave out'], ['WARN OR ERROR', 'either'], ['*Exception', 'part of a word']],
  mend: 'Correct the words, the regex, the filter or the times, as this message says.',
  noLogs: 'There are no logs yet',
  addFiles: 'Add files or folders, with the same -data_dir or -log_store as this node:',
  pushLines: 'Or send lines over HTTP:',
  preparing: 'Preparing the file…',
  preparingHelp: 'The server makes the file, and you can keep searching.',
  prepared: (done, days, count) => `${figure(done)} of ${figure(days)} days, ${figure(count)} ${entries(count)}`,
  ready: 'The file is ready',
  readyHelp: (name, count, size) => `${name}: ${figure(count)} ${entries(count)}, ${size}. The server keeps it for a day.`,
  save: 'Save the file',
  discard: 'Delete from the server',
  receiving: 'Receiving the file…',
  downloadFailed: 'The download failed',
};

/** The words of the language that the page is in. */
export function logWords() {
  return inChinese() ? zh : en;
}
