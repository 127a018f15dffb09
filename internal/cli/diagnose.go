package cli

import "github.com/spf13/cobra"

func diagnoseCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "diagnose", Hidden: true}
}
