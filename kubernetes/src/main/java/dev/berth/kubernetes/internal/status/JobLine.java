package dev.berth.kubernetes.internal.status;

import com.google.common.base.Ascii;
import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.translate.Names;
import java.util.Comparator;
import java.util.OptionalInt;

/** As much of a job as it takes to count, select and order it. */
record JobLine(String gang, GangStatus.State phase, String queue, OptionalInt position) {
  /**
   * The head of every queue comes before any queue's second job, so a long queue hides no other.
   */
  static final Comparator<JobLine> ORDER =
      Comparator.<JobLine>comparingInt(job -> job.position.orElse(Integer.MAX_VALUE))
          .thenComparing(job -> !job.isRejected())
          .thenComparing(JobLine::queue)
          .thenComparing(JobLine::gang);

  /** As its owner knows it. */
  String name() {
    return Names.withoutUid(gang);
  }

  String state() {
    return Ascii.toLowerCase(phase.name());
  }

  boolean waits() {
    return phase == GangStatus.State.WAITING || phase == GangStatus.State.RESERVING;
  }

  boolean runs() {
    return phase == GangStatus.State.RUNNING;
  }

  boolean isRejected() {
    return phase == GangStatus.State.REJECTED;
  }
}
