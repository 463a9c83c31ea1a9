package dev.berth.scoring;

import dev.berth.core.plugin.NodeView;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what a measure gave for nodes, since each is rated for many pods, and lets nodes that
 * are alike share the work. It has a fixed size: a newcomer takes over its slot. Not thread-safe.
 */
final class Appraisals {
  /** A vacancy with its value, shared by the nodes that have it. */
  static final class Appraisal {
    final Vacancy vacancy;
    final double value;

    /** What the pod that was last rated here found. */
    ChangeScore.@Nullable Seating latest;

    Appraisal(Vacancy vacancy, double value) {
      this.vacancy = vacancy;
      this.value = value;
    }
  }

  private static final int MAX_SLOTS = 1 << 15;

  final ToDoubleFunction<Vacancy> measure;
  private final @Nullable NodeView[] nodes;
  private final @Nullable Appraisal[] byNode;
  private final @Nullable Appraisal[] byVacancy;

  Appraisals(ToDoubleFunction<Vacancy> measure, int expectedNodes) {
    this.measure = measure;
    int slots = 16 * Integer.highestOneBit(Math.min(MAX_SLOTS / 16, expectedNodes + 1));
    nodes = new NodeView[slots];
    byNode = new Appraisal[slots];
    byVacancy = new Appraisal[slots];
  }

  @SuppressWarnings("ReferenceEquality") // A view is immutable.
  Appraisal of(NodeView node) {
    int slot = System.identityHashCode(node) & (nodes.length - 1);
    Appraisal known = byNode[slot];
    if (known == null || nodes[slot] != node) {
      known = of(Vacancy.of(node));
      nodes[slot] = node;
      byNode[slot] = known;
    }
    return known;
  }

  private Appraisal of(Vacancy vacancy) {
    int slot = vacancy.hashCode() & (byVacancy.length - 1);
    Appraisal known = byVacancy[slot];
    if (known == null || !known.vacancy.equals(vacancy)) {
      known = new Appraisal(vacancy, measure.applyAsDouble(vacancy));
      byVacancy[slot] = known;
    }
    return known;
  }
}
