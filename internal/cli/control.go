package cli

import "github.com/spf13/cobra"

func pauseCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "pause", Hidden: true}
}

func resumeCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "resume", Hidden: true}
}

func restoreCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "restore", Hidden: true}
}
