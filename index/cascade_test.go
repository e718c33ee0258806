package index_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
)

// addAncestors puts each user in one of 30 teams, and each team in one of 10 firms, whose
// keys have the given type and are spelled by an SQL expression of n.
func (f *fixture) addAncestors(keyType, spelling string) {
	key := func(n string) string { return strings.ReplaceAll(spelling, "@n", "("+n+")") }
	f.exec(
		"CREATE TABLE firm (id "+keyType+" PRIMARY KEY, n INT, note TEXT)",
		"CREATE TABLE team (note TEXT, id "+keyType+" PRIMARY KEY, n INT, firm "+keyType+", FOREIGN KEY (firm) REFERENCES firm (id) ON DELETE CASCADE ON UPDATE CASCADE)",
		"INSERT INTO firm (id, n) SELECT "+key("uid - 1")+", uid - 1 FROM user WHERE uid <= 10",
		"INSERT INTO team (id, n, firm) SELECT "+key("uid - 1")+", uid - 1, "+key("(uid - 1) % 10")+" FROM user WHERE uid <= 30",
		"ALTER TABLE user ADD team "+keyType+", ADD FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE ON UPDATE CASCADE",
		"UPDATE user SET team = "+key("uid % 30"))
}

// shrinks runs statements that must remove some records, and waits for the index.
func (f *fixture) shrinks(statements ...string) {
	f.t.Helper()
	before := len(f.stored())
	f.exec(statements...)
	require.Less(f.t, len(f.stored()), before)
	f.equal()
}

func TestFollowCascades(t *testing.T) {
	cases := map[string]func(*fixture){
		"random changes": func(f *fixture) {
			f.addAncestors("INT", "@n")
			f.start().byLogAlone()
			random := rand.New(rand.NewPCG(1, 2))
			for i := range 60 {
				firm, team := fmt.Sprintf("(SELECT id FROM firm WHERE n = %d)", random.IntN(10)), random.IntN(30)
				f.exec("SET binlog_row_image = "+[]string{"FULL", "MINIMAL"}[random.IntN(2)], []string{
					fmt.Sprintf("DELETE FROM team WHERE n = %d", team),
					fmt.Sprintf("REPLACE INTO firm (id, n) SELECT id, n FROM firm WHERE n = %d", random.IntN(20)),
					fmt.Sprintf("UPDATE team SET firm = %s WHERE n = %d", firm, team),
					fmt.Sprintf("UPDATE team SET id = id + 100 WHERE n = %d", team),
					fmt.Sprintf("UPDATE firm SET id = id + 100 WHERE n = %d", random.IntN(10)),
					fmt.Sprintf("UPDATE user SET team = (SELECT id FROM team WHERE n = %d) WHERE uid = %d", team, random.IntN(firstRows)),
					fmt.Sprintf("INSERT INTO user (uid, keywords, team) SELECT %d, 'new', id FROM team WHERE n = %d", 1000+i, team),
				}[random.IntN(7)])
				if i%10 == 9 {
					f.equal()
				}
			}
			f.shrinks("DELETE FROM firm")
		},
		"a move, and at once a delete": func(f *fixture) {
			f.addAncestors("INT", "@n")
			f.start().byLogAlone().shrinks("INSERT INTO firm (id) VALUES (77)", "UPDATE team SET firm = 77 WHERE id = 1", "DELETE FROM firm WHERE id = 77")
		},
		"while the nodes were down": func(f *fixture) {
			f.addAncestors("INT", "@n")
			f.start().stop()
			f.exec("DELETE FROM firm WHERE n = 1")
			f.restart()
			f.serves(f.stored())
			f.equal()
			f.byLogAlone().shrinks("DELETE FROM firm WHERE n = 2")
		},
		"foreign keys that come later": func(f *fixture) {
			f.start().addAncestors("INT", "@n")
			f.shrinks("DELETE FROM firm WHERE n = 1")
			f.exec("CREATE TABLE land (id INT PRIMARY KEY)", "INSERT INTO land SELECT n FROM firm", "ALTER TABLE firm ADD FOREIGN KEY (n) REFERENCES land (id) ON DELETE CASCADE")
			f.shrinks("DELETE FROM land WHERE id = 2")
			f.byLogAlone().shrinks("DELETE FROM land WHERE id = 3")
		},
		"a statement on a parent": func(f *fixture) {
			f.addAncestors("INT", "@n")
			f.start().shrinks("SET binlog_format = STATEMENT", "DELETE FROM firm WHERE n = 1")
		},
		"a table that refers to itself": func(f *fixture) {
			f.exec("ALTER TABLE user ADD boss INT UNSIGNED, ADD FOREIGN KEY (boss) REFERENCES user (uid) ON DELETE CASCADE", "UPDATE user SET boss = GREATEST(uid DIV 2, 1)")
			f.start().byLogAlone().shrinks("DELETE FROM user WHERE uid = 4")
			f.shrinks("SET binlog_row_image = MINIMAL", "UPDATE user SET boss = 5 WHERE uid = 6", "DELETE FROM user WHERE uid = 2")
		},
		"actions that update": func(f *fixture) {
			other := f.name + "_other"
			f.exec("CREATE DATABASE "+other, "CREATE TABLE "+other+".`a``b` (land INT, serial INT, name VARCHAR(20) UNIQUE, PRIMARY KEY (land, serial)) CHARSET utf8mb4 COLLATE utf8mb4_general_ci",
				"INSERT INTO "+other+".`a``b` VALUES (1, 1, '北京')",
				"ALTER TABLE user MODIFY city VARCHAR(20) CHARSET utf8mb4 COLLATE utf8mb4_general_ci NULL", "ALTER TABLE user ADD FOREIGN KEY (city) REFERENCES "+other+".`a``b` (name) ON UPDATE CASCADE ON DELETE SET NULL")
			f.start().byLogAlone()
			for city, image := range map[string]string{"上海": "FULL", "深圳": "MINIMAL"} {
				f.exec("SET binlog_row_image = "+image, "UPDATE "+other+".`a``b` SET name = '"+city+"'")
				require.Contains(f.t, f.stored()[1], city)
				f.equal()
			}
			f.exec("DELETE FROM " + other + ".`a``b`")
			f.equal()
		},
		"the least rights": func(f *fixture) {
			f.addAncestors("INT", "@n")
			f.exec("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + f.as())
			f.start().byLogAlone().shrinks("DELETE FROM firm WHERE n = 1")
		},
		"no right to read the parents": func(f *fixture) {
			f.addAncestors("INT", "@n")
			account := f.as()
			f.exec("REVOKE SELECT ON "+f.name+".* FROM "+account, "GRANT SELECT ON user TO "+account, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+account)
			f.start().await(status.Ready, "grant it SELECT")
			f.shrinks("DELETE FROM team WHERE n = 1")
			f.compareOften()
			f.shrinks("DELETE FROM firm WHERE n = 2")
		},
	}
	for keyType, spelling := range map[string]string{
		"BIGINT UNSIGNED":     "18446744073709551000 + @n",
		"SMALLINT":            "CAST(@n AS SIGNED) - 20",
		"CHAR(8) CHARSET gbk": "CONCAT('组', @n)",
		"BINARY(16)":          "UNHEX(CONCAT(LPAD(@n, 4, '0'), '20'))",
		"DECIMAL(19, 0)":      "9007199254740993 + @n",
		"DATETIME":            "'2026-03-01' + INTERVAL @n DAY",
		"UUID":                "CONCAT('6ccd780c-baba-1026-9564-5b8c6560', LPAD(@n, 2, '0'), '00')",
	} {
		cases["keys of "+keyType] = func(f *fixture) {
			if f.server.MySQL && keyType == "UUID" {
				keyType = "CHAR(36) CHARSET ascii"
			}
			f.addAncestors(keyType, spelling)
			f.start().byLogAlone().shrinks("DELETE FROM firm WHERE n = 1")
			f.shrinks("SET binlog_row_image = MINIMAL", "DELETE FROM firm WHERE n = 2", "DELETE FROM team WHERE n = 3")
		}
	}
	run(t, cases)
}
