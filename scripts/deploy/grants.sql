-- Lets the nodes of compose.yaml follow the binlog.
GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'bole'@'%';
