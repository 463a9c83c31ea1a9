package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a MIG instance lies, worked out from its profile's name and not from the allocator's table.
 *
 * @param size in memory slices
 */
record MigInstance(Gpu card, int compute, int start, int size, boolean mediaEngines) {
  private static final Pattern PROFILE = Pattern.compile("(\\d)g\\.(\\d+)gb(\\+me)?");

  /** Empty for any other device. */
  static Optional<MigInstance> of(Device device, Node node) {
    Matcher name = PROFILE.matcher(device.attributes().getOrDefault("profile", ""));
    return DeviceRules.cardOf(node, device)
        .filter(card -> card.mig() && device.kind() == Device.Kind.PARTITION && name.matches())
        .map(
            card -> {
              double gigabytes = card.memory() > 0 ? card.memory() / 0x1p30 : namedSize(card);
              long size = Math.round(Integer.parseInt(name.group(2)) * slices(card) / gigabytes);
              return new MigInstance(
                  card,
                  Integer.parseInt(name.group(1)),
                  Integer.parseInt(device.attributes().getOrDefault("start", "-1")),
                  (int) size,
                  name.group(3) != null);
            });
  }

  private static double namedSize(Gpu card) {
    Matcher named = Pattern.compile("(?i)(\\d+) ?GB").matcher(card.model());
    return named.find() ? Integer.parseInt(named.group(1)) : slices(card) == 4 ? 24 : 80;
  }

  private static int slices(Gpu card) {
    return card.model().toUpperCase(Locale.ROOT).contains("A30") ? 4 : 8;
  }

  /** An instance is aligned to its size, ends within the compute slices, and costs its part. */
  boolean isValid(Device device) {
    int computeSlices = Math.min(7, slices(card));
    return size > 0
        && start >= 0
        && start % size == 0
        && start + size <= slices(card)
        && start + compute <= computeSlices
        && device.gpuShare() == Gpu.WHOLE * compute / computeSlices;
  }

  boolean clashesWith(MigInstance other) {
    return card.index() == other.card.index()
        && ((start < other.start + other.size && other.start < start + size)
            || (mediaEngines && other.mediaEngines));
  }
}
