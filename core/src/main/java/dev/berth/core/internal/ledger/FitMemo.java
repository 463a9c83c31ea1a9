package dev.berth.core.internal.ledger;

import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Whether device claims fit one state of a node, by the cards allowed. Pods of many shapes, and
 * each cell that is tried, ask the same again. Threads may race, since answers are immutable.
 */
public final class FitMemo {
  private static final int MOST = 32;

  private record Answer(
      List<DeviceClaim> devices,
      List<GpuClaim> cards,
      long allowed,
      boolean fits,
      @Nullable Answer earlier,
      int count) {}

  private @Nullable Answer latest;

  public boolean fits(Pod pod, long allowed, BooleanSupplier search) {
    Answer known = latest;
    for (Answer each = known; each != null; each = each.earlier) {
      if (each.allowed == allowed
          && each.devices.equals(pod.deviceClaims())
          && each.cards.equals(pod.gpuClaims())) {
        return each.fits;
      }
    }
    boolean fits = search.getAsBoolean();
    Answer kept = known == null || known.count == MOST ? null : known;
    latest =
        new Answer(
            pod.deviceClaims(),
            pod.gpuClaims(),
            allowed,
            fits,
            kept,
            kept == null ? 1 : kept.count + 1);
    return fits;
  }
}
