package dev.berth.cli;

import picocli.CommandLine.Command;

@Command(name = "pack", description = "Measures how full each strategy packs a cluster.")
final class PackCommand implements Runnable {
  @Override
  public void run() {}
}
