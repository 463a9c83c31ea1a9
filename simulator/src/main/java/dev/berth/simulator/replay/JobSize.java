package dev.berth.simulator.replay;

import dev.berth.core.model.Gpu;
import dev.berth.gang.model.Gang;
import java.util.Arrays;

/** Jobs by the cards of all their pods. The keys are part of the JSON and the CSV. */
enum JobSize {
  NONE("0", "No card", 0),
  SHARE("<1", "Part of a card", Gpu.WHOLE - 1),
  ONE("1", "1 card", Gpu.WHOLE),
  SMALL("2-4", "2 to 4 cards", 4 * Gpu.WHOLE),
  MEDIUM("5-8", "5 to 8 cards", 8 * Gpu.WHOLE),
  LARGE("9-32", "9 to 32 cards", 32 * Gpu.WHOLE),
  HUGE(">32", "Over 32 cards", Long.MAX_VALUE);

  final String key;
  final String label;
  private final long most;

  JobSize(String key, String label, long most) {
    this.key = key;
    this.label = label;
    this.most = most;
  }

  static JobSize of(Gang gang) {
    long cards = ReplayInput.cards(gang);
    return Arrays.stream(values()).filter(size -> cards <= size.most).findFirst().orElseThrow();
  }
}
