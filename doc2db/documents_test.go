package doc2db

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/doc2db/internal/documents"
	"bole/doc2db/internal/isolate"
)

// TestMain lets the test program be its own reader of documents, as doc2db is.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{isolate.Argument}) {
		os.Exit(Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// shelf is a database of documents, and a folder to fill it from.
type shelf struct {
	*testing.T
	dsn, folder string
}

func newShelf(t *testing.T) shelf {
	return shelf{t, "sqlite:" + filepath.Join(t.TempDir(), "bole.db"), t.TempDir()}
}

func (s shelf) put(name, text string) {
	name = filepath.Join(s.folder, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(s, os.WriteFile(name, []byte(text), 0o644))
}

func (s shelf) remove(name string) { require.NoError(s, os.RemoveAll(filepath.Join(s.folder, name))) }

func (s shelf) run(code int, summary string, args ...string) result {
	s.Helper()
	got := run(s.Context(), nil, append([]string{"-dsn", s.dsn, "-collection", "documents"}, args...)...)
	require.Equal(s, code, got.code, "%+v", got)
	require.Contains(s, got.stdout, summary, got.stderr)
	return got
}

func (s shelf) open() *table.DB {
	db, err := table.Open(s.dsn, false)
	require.NoError(s, err)
	s.Cleanup(func() { require.NoError(s, db.Close()) })
	return db
}

func (s shelf) exec(statement string) {
	_, err := s.open().SQL().ExecContext(s.Context(), statement)
	require.NoError(s, err)
}

// texts maps the last part of each address to its text.
func (s shelf) texts() map[string]string {
	stored, err := s.open().Table(s.Context(), schema.Documents(schema.Zone{Location: time.UTC}))
	require.NoError(s, err)
	texts := map[string]string{}
	_, err = stored.Scan(s.Context(), table.Slice{Of: 1}, func(r schema.Record) error {
		texts[path.Base(r.Values[0])] = r.Values[2]
		return nil
	})
	require.NoError(s, err)
	return texts
}

// changeAndDelete holds for any source that mirrors the folder.
func (s shelf) changeAndDelete(source ...string) {
	s.put("a.txt", "会计")
	s.put("北京/b's 🚀.md", "# 律师")
	s.put("c.html", "<p>医生")
	s.put("broken.docx", "PK\x03\x04")
	s.put(".git/config", "hidden")
	s.put("~$lock.docx", "hidden")
	got := s.run(exitFailed, "3 added, 0 updated, 0 unchanged, 0 removed, 1 skipped; 2 hidden", source...)
	require.Contains(s, got.stderr, "broken.docx: skipped: it is damaged")

	// Reading the file again would undo this.
	s.exec("UPDATE bole_documents SET text = 'untouched' WHERE type = 'md'")
	s.put("a.txt", "审计师")
	s.remove("c.html")
	got = s.run(exitFailed, "0 added, 1 updated, 1 unchanged, 0 removed, 1 skipped", source...)
	require.Contains(s, got.stderr, "broken.docx: skipped: it is damaged")
	s.remove("broken.docx")
	got = s.run(exitOK, "0 added, 0 updated, 2 unchanged, 1 removed, 0 skipped", append([]string{"-prune"}, source...)...)
	require.Contains(s, got.stderr, "c.html: removed")
	require.Equal(s, map[string]string{"a.txt": "审计师", "b's 🚀.md": "untouched"}, s.texts())

	s.exec("DELETE FROM bole_documents WHERE type = 'txt'")
	s.run(exitOK, "1 added, 0 updated, 1 unchanged", source...)
	s.run(exitOK, "0 added, 1 updated, 1 unchanged", append([]string{"-reread"}, source...)...)
	require.Equal(s, map[string]string{"a.txt": "审计师", "b's 🚀.md": "律师"}, s.texts())
}

func TestFolderIntoSQLite(t *testing.T) {
	s := newShelf(t)
	s.changeAndDelete(s.folder)
}

func TestFolderIntoMariaDB(t *testing.T) {
	s := shelf{t, sqltest.MariaDB(t).DSN, t.TempDir()}
	s.changeAndDelete(s.folder)
	s.put("long.txt", strings.Repeat("字", schema.MaxTextBytes))
	require.Contains(t, s.run(exitFailed, "1 added", s.folder).stderr, "long.txt: read in part: its text is cut")
	require.Contains(t, s.run(exitFailed, "3 unchanged", s.folder).stderr, "long.txt: read in part: its text is cut")
}

func TestKeysNeverChange(t *testing.T) {
	require.Equal(t, uint64(0xba7816bf8f01cfea>>1), documents.Key("abc"))
}

func TestPruneKeepsToItsSource(t *testing.T) {
	s := newShelf(t)
	for _, name := range []string{"cv/a.txt", "cv/.private/b.txt", "cv2/c.txt"} {
		s.put(name, "text")
	}
	s.run(exitOK, "3 added", s.folder+"/cv", s.folder+"/cv/.private", s.folder+"/cv2/c.txt")
	s.remove("cv2")
	s.run(exitOK, "1 unchanged, 0 removed", "-prune", s.folder+"/cv/")
	require.Contains(t, s.run(exitFailed, "", "-prune", s.folder+"/cv2").stderr, "no such file")
	s.put("cv/a.txt", "")
	require.Contains(t, s.run(exitFailed, "0 removed", "-prune", s.folder+"/cv").stderr, "its earlier text stays")
	require.Len(t, s.texts(), 3)
}

func TestNoPruneAfterAFolderThatCannotBeListed(t *testing.T) {
	s := newShelf(t)
	s.put("a.txt", "text")
	s.run(exitOK, "1 added", s.folder)
	s.remove("a.txt")
	// Even root cannot list a path that is too long.
	root, err := os.OpenRoot(s.folder)
	require.NoError(t, err)
	defer func() { require.NoError(t, root.Close()) }()
	require.NoError(t, root.MkdirAll(strings.Repeat(strings.Repeat("d", 250)+"/", 18), 0o755))
	require.Contains(t, s.run(exitFailed, "0 removed", "-prune", s.folder).stderr, "nothing is pruned")
}

func TestOddEntries(t *testing.T) {
	s := newShelf(t)
	s.put("\xbc\xf2\xc0\xfa.txt", "\xbc\xf2\xc0\xfa")
	require.NoError(t, syscall.Mkfifo(s.folder+"/pipe.txt", 0o644))
	require.NoError(t, os.Symlink(s.folder, s.folder+"/loop"))
	require.NoError(t, os.Symlink("absent", s.folder+"/dangling.txt"))
	got := s.run(exitFailed, "0 of 4 documents", s.folder)
	for _, line := range []string{"pipe.txt: skipped: it is a pipe", "loop: skipped: it is a link to a folder", "dangling.txt: skipped", "-encoding gb18030"} {
		require.Contains(t, got.stderr, line)
	}
	s.run(exitFailed, "1 added", "-encoding", "gb18030", s.folder)
	s.run(exitFailed, "1 unchanged, 0 removed", "-prune", s.folder)
	require.Equal(t, map[string]string{"%BC%F2%C0%FA.txt": "简历"}, s.texts())
}

func TestLinksOutOfTheFolder(t *testing.T) {
	s := newShelf(t)
	s.put("cv/a.txt", "text")
	s.put("cv2/secret.txt", "secret")
	for link, target := range map[string]string{"cv/in.txt": s.folder + "/cv/a.txt", "cv/out.txt": "../cv2/secret.txt", "cv/via.txt": "out.txt", "alias": "cv"} {
		require.NoError(t, os.Symlink(target, filepath.Join(s.folder, link)))
	}
	cv := s.folder + "/alias"
	require.Contains(t, s.run(exitFailed, "2 added", cv).stderr, "via.txt: skipped: it is a link to a file outside the folder; -follow_links")
	require.Equal(t, map[string]string{"a.txt": "text", "in.txt": "text"}, s.texts())
	s.run(exitOK, "2 added", "-follow_links", cv)
	s.run(exitFailed, "0 removed, 2 skipped", "-force_prune", cv)
	s.remove("cv/via.txt")
	s.run(exitFailed, "1 removed, 1 skipped", "-prune", cv)
	s.run(exitOK, "1 added", s.folder+"/cv/out.txt")
}

func TestAnOlderReadingIsReplaced(t *testing.T) {
	s := newShelf(t)
	s.put("a.txt", "text")
	s.run(exitOK, "1 added", s.folder)
	s.exec("UPDATE bole_documents SET text = 'misread'")
	s.exec("UPDATE bole_documents_ledger SET terms = 'utf-8 52428800 1073741824 1m0s'")
	s.run(exitOK, "0 added, 1 updated", s.folder)
	require.Equal(t, map[string]string{"a.txt": "text"}, s.texts())
}

func TestARefusedLossStaysRefused(t *testing.T) {
	s := newShelf(t)
	fill := func(folder string, files int) {
		for i := range files {
			s.put(fmt.Sprint(folder, "/", i, ".txt"), "text")
		}
	}
	fill("old", 3)
	s.run(exitOK, "3 added", s.folder)
	s.remove("old")
	fill("new", 5)
	for _, name := range []string{s.folder, s.folder + "/", s.folder} {
		require.Contains(t, s.run(exitFailed, "0 removed", "-prune", name).stderr, "3 of its 3 documents")
	}
	fill("old", 2)
	s.run(exitOK, "1 removed", "-prune", s.folder)
	s.remove("old")
	s.run(exitOK, "2 removed", "-prune", s.folder)
}

func TestLimitsSkipOneFile(t *testing.T) {
	s := newShelf(t)
	s.put("a-heavy.html", strings.Repeat("<p>a", 1<<20))
	s.put("b.txt", "text")
	for flags, cause := range map[string]string{"-max_mb 1": "limit of 1 MB", "-memory_mb 64": "limit of 64 MB of memory"} {
		got := s.run(exitFailed, "1 of 2 documents", append(strings.Fields(flags), "-workers", "1", s.folder)...)
		require.Regexp(t, "a-heavy.html: skipped: .*"+cause, got.stderr)
	}
	got := s.run(exitFailed, "1 of 2 documents", "-timeout", "100ms", "-workers", "1", s.folder)
	require.Regexp(t, "a-heavy.html: skipped: .*limit of 100ms", got.stderr)
}

func TestPartsSplitASource(t *testing.T) {
	s := newShelf(t)
	for i := range 40 {
		s.put(fmt.Sprint(i, ".txt"), "text")
	}
	for part := range 3 {
		before := 0
		if part > 0 {
			before = len(s.texts())
		}
		got := s.run(exitOK, "0 updated, 0 unchanged, 0 removed", "-prune", "-part", fmt.Sprint(part+1, "/3"), s.folder)
		require.Contains(t, got.stdout, fmt.Sprint(": ", len(s.texts())-before, " added"))
		require.NotContains(t, got.stdout, ": 0 added")
	}
	require.Len(t, s.texts(), 40)
}

// cancelling interrupts a run at its first message.
type cancelling context.CancelFunc

func (c cancelling) Write(line []byte) (int, error) {
	c()
	return len(line), nil
}

func TestAnInterruptedRunResumes(t *testing.T) {
	s := newShelf(t)
	for name, text := range map[string]string{"a.txt": "text", "b.txt": "", "c.txt": "text"} {
		s.put(name, text)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	var stdout strings.Builder
	require.Equal(t, exitFailed, Run(ctx, []string{"-dsn", s.dsn, "-collection", "documents", "-workers", "1", s.folder}, nil, &stdout, cancelling(cancel)))
	require.Contains(t, stdout.String(), "Stopped after importing 1 of 2 documents")
	s.run(exitFailed, "1 added, 0 updated, 1 unchanged", s.folder)
}

func TestDocumentUsage(t *testing.T) {
	s := newShelf(t)
	for args, cause := range map[string]string{
		"-part 0/4 .": "2/4", "-part 5/4 .": "2/4", "-max_mb 0 .": "-max_mb", "-timeout 0 .": "-timeout", "-encoding morse .": "-encoding",
		"ftp://127.0.0.1/": "a source of documents", "-": "a source of documents", "s3://": "s3://BUCKET", ". -prune": "flags go before",
		"http://me:secret@127.0.0.1/": "password", "-s3_endpoint ftp://127.0.0.1 s3://bucket": "-s3_endpoint",
		"-collection users -reread a.csv": "-collection documents",
	} {
		got := s.run(exitUsage, "", strings.Fields(args)...)
		require.Contains(t, got.stderr, cause, args)
		require.NotContains(t, got.stderr, "secret")
	}
	require.NoFileExists(t, strings.TrimPrefix(s.dsn, "sqlite:"))
}
