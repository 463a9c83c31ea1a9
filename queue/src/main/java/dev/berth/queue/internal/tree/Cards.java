package dev.berth.queue.internal.tree;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import java.util.List;

/** Cards among resources: under {@code gpu}, and again under their models. */
public final class Cards {
  private Cards() {}

  public static boolean isModel(Resource name) {
    return name.gpuModel().isPresent();
  }

  public static boolean isCards(Resource name) {
    return name.equals(Resource.GPU) || isModel(name);
  }

  public static List<Resource> modelsIn(Resources amounts) {
    return amounts.extendedNames().isEmpty()
        ? List.of()
        : amounts.extendedNames().stream().filter(Cards::isModel).toList();
  }

  /** Whether they are cards whose model is not known yet. */
  public static boolean areUnplaced(Resources amounts) {
    return amounts.get(Resource.GPU) > 0 && !Iterables.any(amounts.extendedNames(), Cards::isModel);
  }

  public static List<Resource> modelsOf(JobView job) {
    return job.cardModels().stream().map(Resource::gpu).toList();
  }

  /** The most cards that a guarantee is for, by either count. */
  public static long total(Resources guarantee) {
    return Math.max(
        guarantee.get(Resource.GPU),
        modelsIn(guarantee).stream().mapToLong(guarantee::get).reduce(0, LongMath::saturatedAdd));
  }
}
