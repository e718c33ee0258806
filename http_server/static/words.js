// What the page says, in Chinese and English. The words for the node's errors are in failures.js.

/** @param {number} count */
export const figure = (count) => count.toLocaleString('en');

const zh = {
  code: 'zh-CN',
  other: { code: 'en', name: 'English' },
  /** Texts that the pages name in data-text and data-label. */
  fixed: {
    skip: '跳到搜索结果', search: '搜索', suggestions: '搜索建议', collection: '数据集', filters: '筛选', chosen: '已选条件', readings: '对搜索词的理解',
    match: '匹配方式', matchAll: '包含全部词', matchAny: '包含任一词', sort: '排序', share: '复制链接', export: '导出 CSV',
    results: '搜索结果', close: '关闭', behind: '结果可能不是最新的',
    behindHelp: '最近的改动可能还搜不到。可以继续搜索，同步后结果会自动更新；若一直如此，请联系管理员。',
    technical: '技术详情（英文）', changeKey: '更换密钥', logs: '日志',
  },
  /** For fields without a label. Others go by their own names. */
  fields: new Map([['id', '编号'], ['uid', '编号'], ['keywords', '标签'], ['city', '城市'], ['degree', '学历'], ['gender', '性别']]),
  documentFields: new Map([['address', '来源'], ['title', '标题'], ['text', '正文'], ['type', '类型'], ['size', '字节数'], ['modified', '修改时间']]),
  placeholder: '如 北京 java 本科 -外包，或粘贴职位描述',
  /** @type {(collection: string) => string} */
  searchIn: (collection) => `搜索 ${collection}`,
  afterVacancy: '输入新的搜索词，或粘贴另一份职位描述',
  /** @type {(label: string) => string} */
  asFilter: (label) => `只看 ${label}`,
  without: '排除',
  /** @type {(term: string) => string} */
  stopExcluding: (term) => `不再排除 ${term}`,
  vacancy: '按职位描述搜索',
  vacancyHelp: '结果按这些词排序，越靠前的越重要。点击一个词可将其划掉。',
  vacancyText: '查看原文',
  clearVacancy: '清除职位描述',
  /** @type {(word: string) => string} */
  strike: (word) => `划掉 ${word}`,
  /** @type {(word: string) => string} */
  restore: (word) => `恢复 ${word}`,
  loading: '正在搜索，请稍候…',
  loadingRecord: '正在读取…',
  /** @type {(count: number) => string} */
  found: () => ' 条结果',
  incomplete: '（不完整）',
  /** @type {(count: number) => string} */
  showResults: (count) => `查看 ${figure(count)} 条结果`,
  close: '关闭',
  /** @type {(shown: number, total: number) => string} */
  more: (shown, total) => `显示更多（${figure(shown)} / ${figure(total)}）`,
  moreFailed: '没能加载更多结果',
  bestMatch: '最相关优先',
  /** @type {(field: string) => string} */
  descending: (field) => `${field}从高到低`,
  /** @type {(field: string) => string} */
  ascending: (field) => `${field}从低到高`,
  /** @type {(field: string) => string} */
  newest: (field) => `${field}从新到旧`,
  /** @type {(field: string) => string} */
  oldest: (field) => `${field}从旧到新`,
  copied: '链接已复制，同事打开即可看到同样的结果',
  notCopied: '浏览器不允许复制，请直接复制地址栏中的链接',
  clear: '清除',
  clearFilters: '清除筛选',
  /** @type {(label: string) => string} */
  remove: (label) => `移除 ${label}`,
  /** @type {(value: string) => string} */
  orMore: (value) => `${value}及以上`,
  /** @type {(field: string) => string} */
  findValue: (field) => `查找${field}`,
  /** @type {(count: number) => string} */
  allValues: (count) => `展开 ${figure(count)} 项`,
  fewerValues: '收起',
  noValues: '没有可选项',
  /** @type {(typed: string) => string} */
  noSuchValue: (typed) => `当前结果中没有“${typed}”。`,
  /** @type {(count: number) => string} */
  onlyCommonest: (count) => `只列出最常见的 ${figure(count)} 项。其他的请输入全名后按回车。`,
  /** @type {(count: number) => string} */
  moreFilters: (count) => `更多筛选（${count}）`,
  /** @type {(field: string) => string} */
  spread: (field) => `${field}的分布`,
  /** @type {(field: string) => string} */
  from: (field) => `${field}下限（含）`,
  /** @type {(field: string) => string} */
  upTo: (field) => `${field}上限（含）`,
  /** @type {(field: string) => string} */
  below: (field) => `${field}上限（不含）`,
  least: '最小',
  greatest: '最大',
  apply: '确定',
  notANumber: '请输入不带单位的数字，如 1200.5',
  reversed: '上限不能小于下限',
  unknown: '未填写',
  orUnknown: '或未填写',
  /** @type {(count: number, fields: string[]) => string} */
  valueless: (count, fields) => `另有 ${figure(count)} 条记录未填写${fields.join('或')}，没有列出。`,
  includeValueless: '一并显示',
  recordBehind: '这条记录可能不是最新的，同步后会自动更新。',
  recordNotYet: '没有找到这条记录。它可能已被删除，也可能还没有同步过来。',
  noSuchRecord: '没有这条记录，它可能已被删除。',
  /** @type {(shards: string) => string} */
  recordOutOfReach: (shards) => `分片 ${shards} 没有响应，这条记录可能在其中。请稍后重试。`,
  /** @type {(collection: string) => string} */
  welcomeTo: (collection) => `在 ${collection} 中查找`,
  welcomeToHelp: '输入几个词，也可以先筛选，或从最常用的标签开始。',
  welcome: '千里马，从这里找起',
  welcomeHelp: '输入职位或技能，也可以先筛选，或从最常用的标签开始。',
  tips: [['"机器学习"', '完整词组'], ['-外包', '排除'], ['java OR go', '任选其一'], ['py*', '前缀'], ['jqxx', '拼音或首字母']],
  noRecords: '这里还没有数据',
  noRecordsHelp: '请用 doc2db 导入文件，然后重试。',
  nothing: '没有符合条件的结果',
  nothingHelp: '请检查拼写，减少搜索词，或放宽筛选条件。',
  tryAny: '改为包含任一词',
  startOver: '重新开始',
  correctedTo: '以下是这个词的结果：',
  /** @type {(q: string) => string} */
  correctedFrom: (q) => `没有找到“${q}”。`,
  missing: '结果不完整',
  /** @type {(shards: string) => string} */
  missingHelp: (shards) => `分片 ${shards} 没有响应，结果和计数缺少其中的记录，导出暂不可用。恢复后结果会自动更新；若一直如此，请联系管理员。`,
  /** @type {(shards: string, lag: string) => string} */
  behindBy: (shards, lag) => `分片 ${shards} 比数据库落后约 ${lag}。`,
  /** @type {(shards: string) => string} */
  behind: (shards) => `分片 ${shards} 落后于数据库。`,
  exporting: '正在导出…',
  exportingHelp: '全部收到后才会保存文件，请不要关闭此页面。',
  exportFailed: '导出失败，没有保存文件',
  exportBrokeOff: '连接中断了，或浏览器没有足够的空间存放文件。请重试，或缩小筛选范围后再导出。',
  exportBehind: '导出的文件可能不是最新的',
  /** @type {(shards: string) => string} */
  exportBehindHelp: (shards) => `导出时分片 ${shards} 落后于数据库，文件可能缺少最近的改动。请在同步后重新导出。`,
  cancel: '取消',
  refused: '无法执行这次搜索',
  failed: '搜索服务出错了',
  unreachable: '连接不上搜索服务',
  failedHelp: '请稍后重试；若一直如此，请检查网络或联系管理员。',
  noCollections: '还没有可搜索的数据',
  noCollectionsHelp: '请用 doc2db 导入文件，或在配置中指定一张表。',
  retry: '重试',
  needsKey: '需要访问密钥',
  keyRefused: '密钥无效或已过期',
  needsKeyHelp: '请输入管理员提供的密钥或令牌。它只保存在这个标签页中，不会出现在链接里。',
  key: '密钥或令牌',
  unlock: '进入',
  forgetKey: '退出',
};

/** @type {typeof zh} */
const en = {
  code: 'en',
  other: { code: 'zh-CN', name: '中文' },
  fixed: {
    skip: 'Skip to results', search: 'Search', suggestions: 'Suggestions', collection: 'Collection', filters: 'Filters',
    chosen: 'Chosen filters', readings: 'How the words were read', match: 'Words to match', matchAll: 'All words', matchAny: 'Any word', sort: 'Sort',
    share: 'Copy link', export: 'Export CSV', results: 'Results', close: 'Close', behind: 'These results may be out of date',
    behindHelp: 'Recent changes may not show yet. You can keep searching, and the results will update by themselves. ' +
      'If this lasts, tell your administrator.',
    technical: 'Technical details', changeKey: 'Change key', logs: 'Logs',
  },
  fields: new Map([['id', 'ID'], ['uid', 'ID'], ['keywords', 'Tags'], ['city', 'City'], ['degree', 'Degree'], ['gender', 'Gender']]),
  documentFields: new Map([['address', 'Source'], ['title', 'Title'], ['text', 'Text'], ['type', 'Type'], ['size', 'Bytes'], ['modified', 'Changed']]),
  placeholder: 'Try 北京 java 本科 -外包, or paste a vacancy',
  searchIn: (collection) => `Search ${collection}`,
  afterVacancy: 'Type a new search, or paste another vacancy',
  asFilter: (label) => `Only ${label}`,
  without: 'Without',
  stopExcluding: (term) => `Stop leaving out ${term}`,
  vacancy: 'Searching by a vacancy',
  vacancyHelp: 'Results are ranked by these words, and the first count most. Click one to strike it out.',
  vacancyText: 'Show the text',
  clearVacancy: 'Clear the vacancy',
  strike: (word) => `Strike out ${word}`,
  restore: (word) => `Restore ${word}`,
  loading: 'Searching, one moment…',
  loadingRecord: 'Loading…',
  found: (count) => (count === 1 ? ' result' : ' results'),
  incomplete: ' (incomplete)',
  showResults: (count) => `Show ${figure(count)}${en.found(count)}`,
  close: 'Close',
  more: (shown, total) => `Show more (${figure(shown)} of ${figure(total)})`,
  moreFailed: 'More results could not be loaded',
  bestMatch: 'Best match',
  descending: (field) => `${field}, high to low`,
  ascending: (field) => `${field}, low to high`,
  newest: (field) => `${field}, newest first`,
  oldest: (field) => `${field}, oldest first`,
  copied: 'Link copied. It opens this same search.',
  notCopied: 'The browser would not copy. Copy the link from the address bar.',
  clear: 'Clear',
  clearFilters: 'Clear filters',
  remove: (label) => `Remove ${label}`,
  orMore: (value) => `${value} or more`,
  findValue: (field) => `Find ${field.toLowerCase()}`,
  allValues: (count) => `Show ${figure(count)} choices`,
  fewerValues: 'Show fewer',
  noValues: 'Nothing to choose',
  noSuchValue: (typed) => `None of these results has “${typed}”.`,
  onlyCommonest: (count) => `Only the ${figure(count)} most common are listed. For another, type it in full and press Enter.`,
  moreFilters: (count) => `More filters (${count})`,
  spread: (field) => `${field}, histogram`,
  from: (field) => `${field}, from`,
  upTo: (field) => `${field}, up to and including`,
  below: (field) => `${field}, below`,
  least: 'min',
  greatest: 'max',
  apply: 'Apply',
  notANumber: 'Type a number with no unit, such as 1200.5',
  reversed: 'The upper bound is below the lower one',
  unknown: 'Not given',
  orUnknown: 'or not given',
  valueless: (count, fields) => `Left out: ${figure(count)} ${count === 1 ? 'record' : 'records'} with no value for ${fields.join(' or ')}.`,
  includeValueless: 'Include them',
  recordBehind: 'This record may be out of date. It will update by itself.',
  recordNotYet: 'This record was not found. It may have been deleted, or may not have arrived yet.',
  noSuchRecord: 'There is no such record. It may have been deleted.',
  recordOutOfReach: (shards) => `No answer from shard ${shards}, which may hold this record. Try again shortly.`,
  welcomeTo: (collection) => `Search ${collection}`,
  welcomeToHelp: 'Type a few words, choose filters first, or start from the most used tags.',
  welcome: 'Who are you looking for?',
  welcomeHelp: 'Type a role or a skill, choose filters first, or start from the most used tags.',
  tips: [['"机器学习"', 'exact phrase'], ['-外包', 'leave out'], ['java OR go', 'either'], ['py*', 'prefix'], ['jqxx', 'pinyin or initials']],
  noRecords: 'There are no records yet',
  noRecordsHelp: 'Import a file with doc2db, then try again.',
  nothing: 'Nothing matches',
  nothingHelp: 'Check the spelling, use fewer words, or loosen the filters.',
  tryAny: 'Match any word',
  startOver: 'Start over',
  correctedTo: 'Showing results for ',
  correctedFrom: (q) => `Nothing matched “${q}”.`,
  missing: 'These results are incomplete',
  missingHelp: (shards) => `No answer from shard ${shards}. Results and counts lack its records, and export is off. ` +
    'They will update by themselves once it is back; if this lasts, tell your administrator.',
  behindBy: (shards, lag) => `Shard ${shards}: about ${lag} behind the database.`,
  behind: (shards) => `Shard ${shards}: behind the database.`,
  exporting: 'Exporting…',
  exportingHelp: 'The file is saved once all of it has arrived. Keep this page open.',
  exportFailed: 'The export failed, and no file was saved',
  exportBrokeOff: 'The connection broke, or the browser had no room for the file. Try again, or narrow the filters first.',
  exportBehind: 'The exported file may be out of date',
  exportBehindHelp: (shards) => `Shard ${shards} was behind the database, so the file may lack recent changes. Export again once it has caught up.`,
  cancel: 'Cancel',
  refused: 'This search cannot be run',
  failed: 'The search service failed',
  unreachable: 'The search service cannot be reached',
  failedHelp: 'Try again shortly. If this lasts, check your connection or tell your administrator.',
  noCollections: 'There is nothing to search yet',
  noCollectionsHelp: 'Import a file with doc2db, or name a table in the config.',
  retry: 'Try again',
  needsKey: 'This search needs a key',
  keyRefused: 'The key is wrong or has expired',
  needsKeyHelp: 'Enter the key or token that your administrator gave you. Only this tab keeps it, and no link holds it.',
  key: 'Key or token',
  unlock: 'Continue',
  forgetKey: 'Sign out',
};

/** The words of the language that the page is in. */
export function words() {
  return document.documentElement.lang === en.code ? en : zh;
}

export function inChinese() {
  return words() === zh;
}

/**
 * Sets the page's language and rewrites its fixed texts.
 * @param {string} lang Empty for the browser's.
 */
export function speak(lang) {
  const language = (lang || navigator.language).startsWith('zh') ? zh : en;
  document.documentElement.lang = language.code;
  writeTexts(language.fixed);
}

/** @param {Record<string, string>} texts By the names that data-text and data-label give them. */
export function writeTexts(texts) {
  for (const [key, text] of Object.entries(texts)) {
    for (const element of document.querySelectorAll(`[data-text="${key}"]`)) element.textContent = text;
    for (const element of document.querySelectorAll(`[data-label="${key}"]`)) element.ariaLabel = text;
  }
}
