package httpserver

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"bole/common/logsearch"
)

func (s *server) exportLogs(c *gin.Context, stream string) error {
	p, selection := readLogSelection(c, stream)
	if p.err != nil {
		return p.err
	}
	return sendAttachment(c, attachment{name: stream + ".log", contentType: "text/plain; charset=utf-8"}, func(to io.Writer) error {
		_, err := s.Logs.Export(c.Request.Context(), selection, to)
		return err
	})
}

func (s *server) startDownload(c *gin.Context, stream string) error {
	p, selection := readLogSelection(c, stream)
	if p.err != nil {
		return p.err
	}
	download, err := timedLogs(c, func(ctx context.Context) (*logsearch.Download, error) { return s.Logs.StartDownload(ctx, selection) })
	if err != nil {
		return err
	}
	c.Header("Location", c.Request.URL.EscapedPath()+"/"+url.PathEscape(download.ID))
	c.JSON(http.StatusAccepted, download)
	return nil
}

func (s *server) getDownload(c *gin.Context, stream string) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	download, err := timedLogs(c, func(ctx context.Context) (*logsearch.Download, error) {
		return s.Logs.Download(ctx, stream, c.Param("id"))
	})
	if err != nil {
		return err
	}
	return sendLogs(c, download)
}

func (s *server) deleteDownload(c *gin.Context, stream string) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	reply, err := timedLogs(c, func(ctx context.Context) (gin.H, error) {
		return gin.H{"deleted": true}, s.Logs.DeleteDownload(ctx, stream, c.Param("id"))
	})
	if err != nil {
		return err
	}
	return sendJSON(c, reply)
}

func (s *server) getDownloadFile(c *gin.Context, stream string) error {
	if p := readParams(c); p.err != nil {
		return p.err
	}
	file, size, err := s.Logs.DownloadFile(c.Request.Context(), stream, c.Param("id"))
	if err != nil {
		return err
	}
	defer file.Close()
	return sendAttachment(c, attachment{name: stream + ".log.gz", contentType: "application/gzip", size: size}, func(to io.Writer) error {
		_, err := io.CopyN(to, file, size)
		return err
	})
}
