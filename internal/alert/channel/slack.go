package channel

import (
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// Slack's limits. A card has at most 44 blocks, under the limit of 50.
const (
	slackHeader  = 150
	slackField   = 2000
	slackSection = 3000
	slackMessage = 38_000
)

// Slack configures a channel that posts to an incoming webhook.
func Slack(settings alert.Settings) *alert.Channel {
	c := chat(ReadURL(settings.Require("url", "give the incoming webhook's address"), settings.Secret), slackMessage, slackBody)
	c.Pace = time.Second
	return c
}

func slackBody(c card) any {
	// Plain text blocks take no formatting, so that only the query needs markup.
	plain := func(text string, limit int) object {
		return object{"type": "plain_text", "text": slackText(text, limit), "emoji": false}
	}
	heading := []string{"🔴 ", "🟡 ", "🟢 "}[c.tone] + oneLine(c.title)
	blocks := []object{{"type": "header", "text": plain(heading, slackHeader)}}
	if c.link != "" {
		blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "verbatim": true, "text": "<" + slackText(c.link, slackField) + "|" + linkLabel + ">"}})
	}
	var fields []object
	for _, f := range c.facts {
		fields = append(fields, plain(f.name+": "+f.value, slackField))
	}
	if fields != nil {
		blocks = append(blocks, object{"type": "section", "fields": fields})
	}
	for _, item := range c.items {
		blocks = append(blocks, object{"type": "section", "text": plain(item.text, slackSection)})
		if item.query != "" {
			// Three backticks would close the block.
			code := slackText(strings.ReplaceAll(item.query, "``", "`\u200b`\u200b"), slackSection-8)
			blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "verbatim": true, "text": "```\n" + code + "\n```"}})
		}
	}
	if c.footer != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{plain(c.footer, slackField)}})
	}
	return object{"text": slackText(heading, slackSection), "mrkdwn": false, "blocks": blocks, "unfurl_links": false}
}

// slackText escapes text, so that data can't say <!channel>, and fits the result in limit.
func slackText(text string, limit int) string {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	for room := limit; ; room = room * 9 / 10 {
		if escaped := escape(alert.Cut(text, room)); len(escaped) <= limit {
			return escaped
		}
	}
}
