package proctest

import (
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartS3 serves a folder, whose folders are the buckets, with rclone. It puts the keys in the environment.
func StartS3(t *testing.T, folder string) *url.URL {
	Slow(t)
	program, err := exec.LookPath("rclone")
	if err == nil {
		var help []byte
		help, err = exec.Command(program, "serve", "--help").Output()
		if !strings.Contains(string(help), " s3 ") {
			err = fmt.Errorf("%s cannot serve s3", program)
		}
	}
	if err != nil {
		Missing(t, "install rclone 1.65 or later, as make s3 does: %v", err)
	}
	// The short cache shows changes to the folder. With none, the server spins on its timers.
	server, err := Start(program, "serve", "s3", "--config", "", "--addr", "127.0.0.1:0", "--auth-key", "key,secret", "--dir-cache-time", "5ms", folder)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	address := regexp.MustCompile(`http://127.0.0.1:\d+`)
	require.NoError(t, server.Until(Context(t), func() bool { return address.MatchString(server.Logs()) }))
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_SESSION_TOKEN", "")
	endpoint, err := url.Parse(address.FindString(server.Logs()))
	require.NoError(t, err)
	return endpoint
}
