package cli

import "github.com/spf13/cobra"

func latencyCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "latency", Hidden: true}
}
