# Bole's starter config. Give every node the same one: bole up -config bole.yaml
# The stream app has the sample logs of make run. A pattern's named groups are fields.
logs:
  app:
    pattern: '^\S+ \S+ (?P<level>[A-Z]+) '

# The terms of a group find each other's records. One may be several words.
synonyms:
  - [go, golang, go语言]
  - [nodejs, node.js]
  - [springboot, spring boot]
  - [springcloud, spring cloud]
  - [springmvc, spring mvc]
  - [js, javascript]
  - [ts, typescript]
  - [vuejs, vue.js, vue]
  - [reactjs, react.js, react]
  - [c++, cpp]
  - [c#, csharp]
  - [k8s, kubernetes]
  - [postgres, postgresql, pgsql]
  - [sqlserver, sql server]
  - [mongo, mongodb]
  - [elasticsearch, elastic search]
  - [android, 安卓]
  - [nlp, 自然语言处理]
  - [hr, 人力资源]

# Words for jieba's dictionary, so that a query is cut around them.
words: [大数据, 大模型, 云原生, 微服务, 小程序, 新媒体, 短视频, 运维, 全栈]
