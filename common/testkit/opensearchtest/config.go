package opensearchtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
)

func nodeName(node int) string { return fmt.Sprint("node", node) }

// nodeSettings takes every node's addresses.
func nodeSettings(node int, http, transport []string) map[string]any {
	host, httpPort, _ := net.SplitHostPort(http[node])
	_, transportPort, _ := net.SplitHostPort(transport[node])
	settings := map[string]any{
		"node.name": nodeName(node), "network.host": host, "http.port": httpPort, "transport.port": transportPort,
		// The host's free space must not make an index read-only.
		"cluster.routing.allocation.disk.threshold_enabled": false,
		// Bole must work on clusters that forbid scripts.
		"script.allowed_types": "none",
	}
	if len(http) == 1 {
		settings["discovery.type"] = "single-node"
		return settings
	}
	managers := []string{nodeName(0)}
	if len(http) > 2 {
		for other := 1; other < len(http); other++ {
			managers = append(managers, nodeName(other))
		}
	} else if node > 0 {
		// Two voters have no majority once one is lost.
		settings["node.roles"] = []string{"data", "ingest"}
	}
	settings["discovery.seed_hosts"], settings["cluster.initial_cluster_manager_nodes"] = transport, managers
	return settings
}

// logConfig writes to the standard error, which an error of the process quotes, and to no file.
const logConfig = `status = error
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%p][%c{1}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
`

// writesToHome matches the shipped JVM options that write into the installation.
var writesToHome = regexp.MustCompile(`(?m)^.*(logs/|HeapDump).*$`)

func writeConfig(programs installation, folder string, settings map[string]any) error {
	config := filepath.Join(folder, "config")
	if err := os.CopyFS(config, os.DirFS(filepath.Join(programs.home(), "config"))); err != nil {
		return err
	}
	options, err := os.ReadFile(filepath.Join(config, "jvm.options"))
	if err != nil {
		return err
	}
	// JSON is YAML.
	yaml, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(filepath.Join(folder, "tmp"), 0o755),
		os.WriteFile(filepath.Join(config, "jvm.options"), writesToHome.ReplaceAll(options, nil), 0o644),
		os.WriteFile(filepath.Join(config, "log4j2.properties"), []byte(logConfig), 0o644),
		os.WriteFile(filepath.Join(config, "opensearch.yml"), yaml, 0o644))
}

// launcher returns the variables and the command that start a node.
func launcher(programs installation, folder string, o Options) (env, command []string) {
	home, config, tmp := programs.home(), filepath.Join(folder, "config"), filepath.Join(folder, "tmp")
	if o.Benchmark {
		return []string{
			"OPENSEARCH_HOME=" + home, "OPENSEARCH_JAVA_HOME=" + programs.jvm(), "OPENSEARCH_PATH_CONF=" + config, "OPENSEARCH_TMPDIR=" + tmp, "TMPDIR=" + tmp,
			fmt.Sprintf("OPENSEARCH_JAVA_OPTS=-Xms%[1]dm -Xmx%[1]dm", cmp.Or(o.HeapMB, 2048)),
		}, []string{filepath.Join(home, "bin", "opensearch")}
	}
	// The shipped launcher starts four other JVMs first, and its agent, a sandbox for plug-ins, rewrites classes as they load.
	return nil, []string{
		filepath.Join(programs.jvm(), "bin", "java"), fmt.Sprintf("-Xms%dm", cmp.Or(o.HeapMB, 512)), fmt.Sprintf("-Xmx%dm", cmp.Or(o.HeapMB, 512)),
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"--enable-native-access=ALL-UNNAMED", "-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-Djna.nosys=true",
		"-Dio.netty.noUnsafe=true", "-Dio.netty.noKeySetOptimization=true", "-Dlog4j.shutdownHookEnabled=false", "-Dlog4j2.disable.jmx=true",
		"-Djava.io.tmpdir=" + tmp, "-Dopensearch.path.home=" + home, "-Dopensearch.path.conf=" + config,
		"-Dopensearch.distribution.type=tar", "-Dopensearch.bundled_jdk=true",
		"-cp", filepath.Join(home, "lib", "*") + ":" + filepath.Join(home, "agent", "*"),
		"org.opensearch.bootstrap.OpenSearch",
	}
}
