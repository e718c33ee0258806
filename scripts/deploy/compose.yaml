# Three nodes with two copies of each shard, and MySQL. docs/operations.md has the steps.
name: bole

x-image: &image
  image: bole:local
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  environment:
    BOLE_DSN: bole:${MYSQL_PASSWORD:?set it to letters and digits}@tcp(mysql:3306)/bole
    BOLE_READ_KEY: ${BOLE_READ_KEY:?set it to a long random text}
    BOLE_WRITE_KEY: ${BOLE_WRITE_KEY:?set it to a long random text}
    BOLE_CLUSTER_KEY: ${BOLE_CLUSTER_KEY:?set it to a long random text}

x-node: &node
  <<: *image
  entrypoint: [bole, serve, "-peers=node0:5678,node1:5678,node2:5678", -replicas=2, "-listen=:5678", "-http=:4678"]
  depends_on:
    mysql: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 60s
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:4678/readyz"]
    interval: 5s
    start_period: 10m

services:
  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_DATABASE: bole
      MYSQL_USER: bole
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it to letters and digits}
    volumes:
      - mysql:/var/lib/mysql
      - ./grants.sql:/docker-entrypoint-initdb.d/grants.sql:ro
    healthcheck:
      # By TCP, which is closed while the image sets the database up.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 5s
      start_period: 5m

  # Run by name only. It makes the table, without which no node starts.
  import:
    <<: *image
    profiles: [import]
    entrypoint: [doc2db]
    tmpfs: [/tmp]
    depends_on:
      mysql: {condition: service_healthy}

  node0:
    <<: *node
    command: [-index_num=0]
    ports: ["127.0.0.1:4678:4678"]
    volumes: ["node0:/data/bole-data"]
  node1:
    <<: *node
    command: [-index_num=1]
    ports: ["127.0.0.1:4679:4678"]
    volumes: ["node1:/data/bole-data"]
  node2:
    <<: *node
    command: [-index_num=2]
    ports: ["127.0.0.1:4680:4678"]
    volumes: ["node2:/data/bole-data"]

volumes:
  mysql:
  node0:
  node1:
  node2:
