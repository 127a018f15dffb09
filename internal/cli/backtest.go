package cli

import "github.com/spf13/cobra"

func backtestCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "backtest", Hidden: true}
}
