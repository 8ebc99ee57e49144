package cli

import (
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/service"
)

// choice is a flag that takes one of a few words. The first word is the default.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

// formatFlag adds --format, which takes table, json and any extra formats.
func formatFlag(cmd *cobra.Command, extra ...string) *choice {
	formats := append([]string{"table", "json"}, extra...)
	return choiceFlag(cmd, "format", "the output format", formats...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "name" }

func (c *choice) Set(value string) error {
	c.value = strings.ToLower(value)
	if !slices.Contains(c.allowed, c.value) {
		return fmt.Errorf("not a choice %s", problem.Hint(value, c.allowed))
	}
	return nil
}

// share is a flag that takes a fraction, written like 0.5% or 0.005.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "share" }

func (s *share) Set(text string) error {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	fraction, err := strconv.ParseFloat(digits, 64)
	if isPercent {
		fraction /= 100
	}

	inRange := fraction >= 0 && fraction < 1 // false for NaN
	if err != nil || !inRange {
		return errors.New("write a share under 100%, like 0.5% or 0.005")
	}
	*s = share(fraction)
	return nil
}

// actorFlags adds --by and --comment, which record who took an action and why.
func actorFlags(cmd *cobra.Command) *service.Actor {
	defaultName := "someone"
	if current, err := user.Current(); err == nil {
		defaultName = current.Username
	}

	actor := &service.Actor{}
	cmd.Flags().StringVar(&actor.By, "by", defaultName, "the user name to record with this action")
	cmd.Flags().StringVarP(&actor.Comment, "comment", "m", "", "the reason to record with this action")
	return actor
}
