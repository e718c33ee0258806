// Command bench measures how three Bole processes search, restart and follow a table,
// races them against other engines, or measures log search. docs/development.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	bin, file, dsn, dictionary         string
	rows, queries, connections, rounds int
	seed                               uint64
	sections                           []string
	against                            []build
	spell, warmUp                      time.Duration
	rare, race                         bool
	peers                              []string
	peerBin, chartFile                 string
	pprof, nodeFlags                   string
	jvmWarmUp                          time.Duration
	keep                               string
	classes, reload                    []string

	// These are for the race on texts.
	texts     bool
	queryFile string
	turn      time.Duration

	logs         bool
	logMegabytes int
}

// listFlag defines a flag that chooses among the names which list has at first.
func listFlag(list *[]string, name, usage string) {
	known := *list
	flag.Func(name, usage+" (default "+strings.Join(known, ",")+")", func(chosen string) (err error) {
		*list, err = parseList(chosen, known)
		return err
	})
}

func parseList(chosen string, known []string) ([]string, error) {
	list := strings.FieldsFunc(chosen, func(r rune) bool { return r == ',' })
	for _, name := range list {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is none of %s", name, strings.Join(known, ", "))
		}
	}
	return list, nil
}

func main() {
	var o options
	flag.StringVar(&o.bin, "bin", "bin", "`folder` of bole and doc2db")
	flag.StringVar(&o.file, "file", "", "UTF-8 `CSV` of uid,keywords,gender,degree,city with no header, instead of made-up profiles; with -texts, JSON Lines of id, title, body and city; with -logs, a folder of plain log files")
	flag.StringVar(&o.dsn, "dsn", "", "an empty database to import into (default: a throwaway MariaDB if that is installed, else SQLite)")
	flag.IntVar(&o.rows, "rows", 1_000_000, "number of made-up profiles or texts")
	flag.IntVar(&o.queries, "queries", 20_000, "queries per class and round")
	flag.IntVar(&o.connections, "connections", 16, "kept connections, spread over the nodes")
	flag.IntVar(&o.rounds, "rounds", 5, "timed rounds, after one that warms up")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the profiles and the queries")
	flag.DurationVar(&o.spell, "spell", 10*time.Second, "least time for which each round of following searches under each kind of writes, and the time beside each kind of heavy search")
	for _, s := range sections() {
		o.sections = append(o.sections, s.name)
	}
	o.peers = peerNames()
	listFlag(&o.sections, "sections", "`list` of what to measure")
	listFlag(&o.peers, "peers", "`list` of the engines to race, which may be empty")
	flag.BoolVar(&o.rare, "rare", false, "make a tenth of the profiles' tags occur once")
	flag.BoolVar(&o.race, "race", false, "race other engines, instead of measuring the sections")
	flag.Func("against", "race other builds of Bole instead of other engines: a `list` of name=folder", func(list string) (err error) {
		o.against, err = parseBuilds(list)
		return err
	})
	flag.DurationVar(&o.warmUp, "warm_up", 30*time.Second, "time for which each build of Bole warms up before a race")
	flag.StringVar(&o.peerBin, "peer_bin", ".tools/peers/bin", "`folder` of the meilisearch program")
	flag.StringVar(&o.chartFile, "chart", "", "SVG `file` to draw the race's rates in")
	flag.DurationVar(&o.jvmWarmUp, "jvm_warm_up", 90*time.Second, "time for which OpenSearch, and Bole on it, each warm up before a race")
	flag.StringVar(&o.pprof, "pprof", "", "`folder` for the nodes' CPU profiles of each class and their heap profiles, taken after a race or the searches of logs")
	flag.StringVar(&o.nodeFlags, "node_flags", "", "further `flags` for Bole's nodes in a race or with -logs, separated by spaces")
	flag.BoolVar(&o.texts, "texts", false, "race on texts instead of profiles; of the peers only OpenSearch takes part")
	flag.StringVar(&o.dictionary, "dictionary", "index/internal/analysis/dict/jieba.dict.utf8", "jieba's dictionary `file`, for made-up texts")
	flag.StringVar(&o.queryFile, "query_file", "", "JSON `file` of the queries for the texts in -file")
	flag.StringVar(&o.keep, "keep", "", "`folder` in which the engines' loaded data or the made-up logs stay, for a later run to reuse")
	flag.DurationVar(&o.turn, "turn", 3*time.Second, "length of an engine's turn in the race on texts")
	classList := flag.String("classes", "", "`list` of a race's classes (default all): city, nationwide and facets, each also with -typed, awkward and following; on texts words, phrase, question and pasted")
	flag.Func("reload", "`list` of bole and any of -peers, to load anew though -keep has their data", func(list string) (err error) {
		o.reload, err = parseList(list, append(peerNames(), "bole"))
		return err
	})
	flag.BoolVar(&o.logs, "logs", false, "measure log search, instead of the sections")
	flag.IntVar(&o.logMegabytes, "megabytes", 2000, "size of the made-up logs")
	constant := flag.String("constant", "", "only serve the constant reply, at this `address`; the benchmark starts itself so")
	flag.Parse()

	var err error
	o.classes, err = chooseClasses(*classList, o.texts)
	switch {
	case err != nil:
		err = fmt.Errorf("-classes: %w", err)
	case *constant != "":
		err = serveConstant(*constant)
	case flag.NArg() > 0 || min(o.rows, o.queries, o.connections, o.rounds, o.logMegabytes) < 1 || min(o.spell, o.turn) <= 0:
		err = errors.New("takes flags only, and every count and time must be above zero; see -help")
	case o.logs && (o.race || o.texts || o.rare || o.dsn+o.chartFile+o.queryFile != "" || o.reload != nil):
		err = errors.New("-logs takes no DSN and none of the flags of a race, but for -keep, -pprof and -node_flags")
	case o.texts && (!o.race || o.rare || o.against != nil || o.dsn+o.chartFile != "" || len(o.classes) == 0):
		err = errors.New("-texts needs -race and a class, and takes no DSN, -rare, -against or -chart")
	case o.texts && (o.file == "") != (o.queryFile == ""):
		err = errors.New("a file of texts and its queries go together: give both FILE and QUERIES, or neither")
	case !o.texts && o.queryFile != "":
		err = errors.New("QUERIES is for the race on texts: make race ON=texts")
	case !o.race && *classList != "":
		err = errors.New("-classes is for make race")
	case !o.logs && (o.keep != "" || o.reload != nil) && (!o.race || o.against != nil || o.dsn != ""):
		err = errors.New("KEEP and -reload are for make race, without a DSN or -against")
	case o.pprof+o.nodeFlags != "" && (!o.race && !o.logs || o.against != nil):
		err = errors.New("-pprof and -node_flags need make bench-logs, or make race without -against")
	case o.race && !o.texts && o.rounds > min(o.queries, cliffQueries):
		err = errors.New("a race deals its queries over the rounds, so -rounds must be fewer")
	case o.against != nil && (!o.race || len(o.peers) > 0 || o.dsn+o.chartFile != ""):
		err = errors.New("-against needs make race PEERS=, and takes no DSN or -chart")
	case o.race && !o.texts && !slices.ContainsFunc(raceClasses(), func(c class) bool { return slices.Contains(o.classes, c.id()) }):
		err = errors.New("-classes needs a class of searches, such as city, to warm up on")
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		measure := run
		if o.logs {
			measure = runLogs
		} else if o.texts {
			measure = runTextRace
		} else if o.against != nil {
			measure = runComparison
		} else if o.race {
			measure = runRace
		}
		err = measure(ctx, o, os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
