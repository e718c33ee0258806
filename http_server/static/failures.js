// Says why a request failed, and what to do about it, in the page's language.

/** @import { Collection } from './api.js' */
/** @import { Child } from './dom.js' */
import { NoCollections, Refusal } from './api.js';
import { el } from './dom.js';
import { fieldNamed, labelOf } from './fields.js';
import { inChinese, words } from './words.js';

/** @type {Record<string, {zh: string, en: string}>} Advice for each code of the API's errors. */
export const ADVICE = {
  bad_parameter: { zh: '链接中的排序或匹配方式有误。请重新选择，或重新开始。', en: 'The link has a wrong order or way of matching. Choose again, or start over.' },
  bad_query: { zh: '搜索词太长，或含有无法识别的字符。请删减后再搜。', en: 'The words are too many, or cannot be read. Shorten them.' },
  bad_filter: { zh: '有一个筛选条件无效。请移除或修改它。', en: 'One of the filters is not valid. Remove or change it.' },
  bad_cursor: { zh: '无法接着上一页继续。请重新搜索。', en: 'The list cannot go on from here. Search again.' },
  bad_body: { zh: '服务器读不懂请求的内容。请刷新页面后重试。', en: 'The server could not read the request. Reload the page.' },
  bad_record: { zh: '记录的内容或编号无效。请检查后重试。', en: 'The record or its key is not valid. Check it and try again.' },
  unauthorized: { zh: '密钥或令牌不正确。请检查是否复制完整，或向管理员索取新的。', en: 'Check that the whole key or token was copied, or ask your administrator for a new one.' },
  forbidden: { zh: '没有权限执行这个操作。请换一个密钥，或联系管理员。', en: 'This is not allowed. Use another key, or tell your administrator.' },
  unknown_collection: { zh: '没有这个数据集，或你无权查看它。请重新开始。', en: 'There is no such collection, or you may not see it. Start over.' },
  unknown_record: { zh: '没有这条记录，它可能已被删除。请重新搜索。', en: 'There is no such record. It may have been deleted. Search again.' },
  unknown_stream: { zh: '没有这个日志流。请另选一个，或重新开始。', en: 'There is no such stream of logs. Choose another, or start over.' },
  unknown_entry: { zh: '没有这条日志，它可能已过期或被删除。请重新搜索。', en: 'There is no such entry. Its day may have been dropped. Search again.' },
  unknown_download: { zh: '这个文件已过期或被删除。请重新下载。', en: 'The file has expired or been deleted. Start the download again.' },
  bad_encoding: { zh: '服务器不支持请求的压缩方式。请改用其他方式，或不要压缩。', en: 'The server cannot unpack the request. Compress it another way, or not at all.' },
  not_found: { zh: '服务器上没有这个地址。请刷新页面；若一直如此，请联系管理员。', en: 'The server has no such address. Reload the page; if this lasts, tell your administrator.' },
  bad_method: { zh: '服务器不接受这种请求。请刷新页面；若一直如此，请联系管理员。', en: 'The server does not take this request. Reload the page; if this lasts, tell your administrator.' },
  too_large: { zh: '这次搜索的内容太多。请缩短搜索词，或减少筛选条件。', en: 'This search is too large. Use fewer words or filters.' },
  unanswerable: { zh: '这次搜索无法得到精确的结果。请减少搜索词，或增加筛选条件。', en: 'This search cannot be answered exactly. Use fewer words or narrower filters.' },
  overloaded: { zh: '搜索服务正忙。请过几秒再试。', en: 'The search service is busy. Try again in a few seconds.' },
  timed_out: { zh: '搜索用时太长，已被中止。请减少搜索词或增加筛选条件，然后重试。', en: 'The search took too long and was stopped. Use fewer words or narrower filters, and try again.' },
  missing_shards: { zh: '有分片没有响应，得不到完整的结果。请稍后重试；若一直如此，请联系管理员。', en: 'A shard does not answer. Try again shortly; if this lasts, tell your administrator.' },
  missing_days: { zh: '有些日期的日志无法读取。请重试，或避开这些日期；若一直如此，请联系管理员。', en: 'Some days cannot be read. Try again, or leave them out; if this lasts, tell your administrator.' },
  too_many_downloads: { zh: '下载任务太多。请等其他任务结束，或删除不再需要的文件。', en: 'There are too many downloads. Wait for one to end, or delete one.' },
  download_not_done: { zh: '文件还没有准备好。请稍后重试。', en: 'The file is not ready. Try again shortly.' },
  log_store_unavailable: { zh: '连接不上日志存储。请稍后重试；若一直如此，请联系管理员。', en: 'The log store cannot be reached. Try again shortly; if this lasts, tell your administrator.' },
  different_log_stores: { zh: '各节点使用的日志存储不一致。请把技术详情告诉管理员。', en: 'The nodes do not share one log store. Give your administrator the message below.' },
  database_unavailable: { zh: '连接不上数据库。请稍后重试；若一直如此，请联系管理员。', en: 'The database cannot be reached. Try again shortly; if this lasts, tell your administrator.' },
  disk_full: { zh: '数据库的磁盘已满。请联系管理员腾出空间。', en: 'The database’s disk is full. Ask your administrator to make room.' },
  canceled: { zh: '请求被中断了。请重试。', en: 'The request was cut off. Try again.' },
  internal: { zh: '服务器内部出错。请重试；若一直如此，请把技术详情告诉管理员。', en: 'The server had a fault. Try again; if this lasts, give your administrator the message below.' },
};

/**
 * The node's messages are English. Those that a link or the page's controls can cause are said in Chinese with
 * their particulars, and any other by the advice for its code. A group called `field` becomes that field's label.
 * @type {[RegExp, (...parts: string[]) => string][]}
 */
const PARTICULARS = [
  [/unknown field "(.*)"; the fields are (.*)/s, (name, known) => `没有名为“${name}”的字段，可用的字段是 ${known}。请移除用到它的筛选或排序。`],
  [/unknown collection "(.*)"; the collections are/s, (name) => `没有名为“${name}”的数据集，或你无权查看它。请重新开始。`],
  [/the query has (\d+) bytes; the limit is (\d+)/, (has, most) => `搜索词有 ${has} 字节，最多 ${most} 字节（一个汉字占 3 字节）。请删减后再搜。`],
  [/the query has (\d+) terms; the limit is (\d+)/, (has, most) => `搜索词有 ${has} 个，最多 ${most} 个。请删减后再搜。`],
  [/the filter has .*limit/, () => '筛选条件太多。请移除一些。'],
  [/^sort: (?<field>\S+) (?:is text|holds several values)/, (name) => `不能按“${name}”排序。请另选一种排序。`],
  [/(?<field>\S+) is text, so a filter/, (name) => `“${name}”是文本，不能用来筛选。请移除这个条件，改在搜索框中输入。`],
  [/(?<field>\S+) is a whole number, and "(.*)" is not/s, (name, value) => `“${name}”只能是整数，“${value}”不是。请移除这个条件。`],
  [/(?<field>\S+) "(.*)" (?:is not a number|is ambiguous: its comma|has more than the limit of \d+ digits)/s,
    (name, value) => `“${name}”要写成不带单位的数字，如 1200.5，不能是“${value}”。请移除或修改这个条件。`],
  [/(?<field>\S+) "(.*)" is (?:not a time|not on the calendar|outside the years|ambiguous)/s,
    (name, value) => `“${name}”要写成有效的日期，如 2026-03-01，不能是“${value}”。请移除或修改这个条件。`],
  [/shard (\d+) has no live copy/, (shard) => `分片 ${shard} 没有响应，得不到完整的结果。请稍后重试；若一直如此，请联系管理员。`],
  [/the token has expired/, () => '令牌已过期。请向管理员索取新的。'],
  [/the token's filter or fields do not fit/, () => '令牌限定的条件或字段与数据集不符。请管理员重新签发。'],
  [/the token's|the token names|exp and nbf/, () => '令牌的内容有误，或尚未生效。请把技术详情告诉管理员，请其重新签发。'],
];

/** @param {unknown} error */
export function needsKey(error) {
  return error instanceof Refusal && error.status === 401;
}

/** @param {unknown} error Whether the same request would only fail again. */
export function isMistake(error) {
  return error instanceof Refusal && [400, 404, 413, 414, 422, 431].includes(error.status);
}

/** @param {unknown} error */
export function titleOfFailure(error) {
  if (error instanceof NoCollections) return words().noCollections;
  if (!(error instanceof Refusal)) return words().unreachable;
  return isMistake(error) || error.status === 403 ? words().refused : words().failed;
}

/**
 * @param {unknown} error
 * @param {Collection} [collection]
 */
function adviceOn(error, collection) {
  if (error instanceof NoCollections) return words().noCollectionsHelp;
  if (!(error instanceof Refusal)) return words().failedHelp;
  for (const [pattern, say] of inChinese() ? PARTICULARS : []) {
    const found = error.message.match(pattern);
    if (!found) continue;
    const [, first, ...rest] = found;
    return say(found.groups?.field && collection ? labelOf(fieldNamed(collection, first)) : first, ...rest);
  }
  // A URL that is too long is refused before any code is given.
  const code = [413, 414, 431].includes(error.status) ? 'too_large' : error.code;
  return Object.hasOwn(ADVICE, code) ? ADVICE[code][inChinese() ? 'zh' : 'en'] : words().failedHelp;
}

/**
 * Returns the advice, and the node's own message, which the Chinese page folds away.
 * @param {unknown} error
 * @param {Collection} [collection] The one that was searched.
 * @returns {Child[]}
 */
export function explain(error, collection) {
  const advice = el('p', {}, adviceOn(error, collection));
  if (!(error instanceof Refusal)) return [advice];
  const message = el('p', { className: 'detail', lang: 'en' }, error.message);
  return [advice, inChinese() ? el('details', {}, el('summary', {}, words().fixed.technical), message) : message];
}
