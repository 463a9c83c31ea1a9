package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import dev.berth.gang.internal.state.DispatcherState;
import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Some of one queue's jobs, in their order. What users have is read anew at each step. */
final class Candidates extends AbstractQueue<Candidate> {
  private final DispatcherState state;
  private final String queue;
  private final Comparator<Candidate> inTurn;
  private final boolean byUser;
  private final Map<String, PriorityQueue<Candidate>> lines = new HashMap<>(2);

  Candidates(DispatcherState state, String queue, Comparator<Candidate> inTurn) {
    this.state = state;
    this.queue = queue;
    this.inTurn = inTurn;
    byUser = state.ordering().isFairToUsers(queue);
  }

  private String lineOf(Candidate candidate) {
    return byUser ? candidate.job().spec().user() : "";
  }

  @Override
  public boolean offer(Candidate candidate) {
    return lines
        .computeIfAbsent(lineOf(candidate), unused -> new PriorityQueue<>(1, inTurn))
        .add(candidate);
  }

  @Override
  public @Nullable Candidate peek() {
    Candidate best = null;
    double bestShare = 0;
    for (Map.Entry<String, PriorityQueue<Candidate>> line : lines.entrySet()) {
      Candidate first = line.getValue().element();
      double share = lines.size() == 1 ? 0 : state.policy().order().shareOf(queue, line.getKey());
      if (best == null || state.ordering().compare(first.job(), share, best.job(), bestShare) < 0) {
        best = first;
        bestShare = share;
      }
    }
    return best;
  }

  @Override
  public @Nullable Candidate poll() {
    Candidate first = peek();
    if (first != null) {
      PriorityQueue<Candidate> line = requireNonNull(lines.get(lineOf(first)));
      line.remove();
      if (line.isEmpty()) {
        lines.remove(lineOf(first));
      }
    }
    return first;
  }

  @Override
  public Iterator<Candidate> iterator() {
    return lines.values().stream().flatMap(Collection::stream).iterator();
  }

  @Override
  public int size() {
    return lines.values().stream().mapToInt(Collection::size).sum();
  }
}
