package cli

import "github.com/spf13/cobra"

func placeCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "place", Hidden: true}
}
