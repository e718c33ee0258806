package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"bole/common/access"
	"bole/common/config"
)

// runToken needs no node: it checks the claims against the config.
func runToken(args []string, stdout io.Writer) error {
	var claims access.Claims
	f := flag.NewFlagSet("bole token", flag.ContinueOnError)
	path := f.String("config", "", "the nodes' YAML file, for further collections")
	life := f.Duration("ttl", time.Hour, "how long the token lasts")
	f.StringVar(&claims.Collection, "collection", "users", "the collection that the token reads")
	f.Func("filter", "`condition` on the records that it sees (default: all)", func(text string) error {
		claims.Filter = text
		if strings.TrimSpace(text) == "" {
			return errors.New("leave the flag out to allow every record")
		}
		return nil
	})
	f.Func("fields", "`names` of the fields that it sees beside the key, parted by commas (default: all)", func(text string) error {
		claims.Fields = []string{}
		for name := range strings.SplitSeq(text, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				claims.Fields = append(claims.Fields, name)
			}
		}
		return nil
	})
	if err := parseFlags(f, args, stdout); err != nil {
		return err
	}
	if *life < time.Second {
		return usageError{errors.New("-ttl must be at least a second, such as 15m")}
	}
	settings, err := config.Load(*path)
	if err != nil {
		return err
	}
	if err := checkClaims(&claims, settings); err != nil {
		return usageError{err}
	}
	keys, err := access.ReadKeys(os.Getenv)
	if err != nil {
		return err
	}
	claims.ExpiresAt = jwt.NewNumericDate(time.Now().Add(*life))
	token, err := keys.Sign(claims)
	if err == nil {
		_, err = fmt.Fprintln(stdout, token)
	}
	return err
}

func checkClaims(claims *access.Claims, settings *config.Config) error {
	var names []string
	for _, collection := range settings.Collections {
		if collection.Name == claims.Collection {
			_, err := claims.Scope(collection)
			return err
		}
		names = append(names, collection.Name)
	}
	return fmt.Errorf("unknown collection %q; give the nodes' -config, or one of %s", claims.Collection, strings.Join(names, ", "))
}
