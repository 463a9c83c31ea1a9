package dev.berth.examples;

import dev.berth.testkit.PluginContract;
import org.junit.jupiter.api.Test;

class CustomPluginsTest {
  @Test
  void dataNearby_keepsTheContract() {
    PluginContract.ofScore(CustomPlugins.DataNearby::new)
        .withNodeLabel("cached", "wiki", "books")
        .withPodLabel("dataset", "wiki", "books")
        .verify();
  }
}
