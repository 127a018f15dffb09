package cli

import "github.com/spf13/cobra"

func logsCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "logs", Hidden: true}
}
