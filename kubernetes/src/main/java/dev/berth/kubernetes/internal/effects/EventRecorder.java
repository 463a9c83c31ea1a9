package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.Events;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.SessionState;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Writes Events at a limited rate. A queued one gives way to a later one with its object and
 * reason, and one about a state is dropped when that is over.
 */
final class EventRecorder {
  private static final int PER_SECOND = 50;
  private static final int PER_SECOND_WHILE_BINDING = 5;
  private static final int MAX_UNANSWERED = 4;
  private static final int MAX_WAITING = 100_000;
  private static final Api.Answer DROPPED = new Api.Answer(200, "{}");

  private record Key(ObjectReference about, String reason) {}

  private record Note(String type, String message, Instant time, BooleanSupplier holds) {}

  private final SessionState state;
  private final ApiQueue apiQueue;
  private final Map<Key, Note> waiting = new LinkedHashMap<>();
  private long second;
  private int sentThisSecond;
  private int unanswered;
  private boolean failing;

  EventRecorder(SessionState state, ApiQueue apiQueue) {
    this.state = state;
    this.apiQueue = apiQueue;
  }

  void normal(ObjectReference about, String reason, String message) {
    add(new Key(about, reason), new Note("Normal", message, state.now(), () -> true));
  }

  void warning(ObjectReference about, String reason, String message) {
    warningWhile(() -> true, about, reason, message);
  }

  /** Writes the Event only if {@code holds} is still true when its turn comes. */
  void warningWhile(BooleanSupplier holds, ObjectReference about, String reason, String message) {
    add(new Key(about, reason), new Note("Warning", message, state.now(), holds));
  }

  private void add(Key key, Note note) {
    if (waiting.size() < MAX_WAITING) {
      waiting.put(key, note);
    }
  }

  /** An Event costs the API server as much as a binding, so most wait until those are sent. */
  void sendDue(boolean binding) {
    int limit = binding ? PER_SECOND_WHILE_BINDING : PER_SECOND;
    if (state.now().getEpochSecond() != second) {
      second = state.now().getEpochSecond();
      sentThisSecond = 0;
    }
    Iterator<Map.Entry<Key, Note>> next = waiting.entrySet().iterator();
    while (next.hasNext() && sentThisSecond < limit && unanswered < MAX_UNANSWERED) {
      Map.Entry<Key, Note> event = next.next();
      if (event.getValue().holds().getAsBoolean()) {
        send(event.getKey(), event.getValue());
      }
      next.remove();
    }
  }

  private void send(Key key, Note note) {
    sentThisSecond++;
    unanswered++;
    apiQueue.send(
        key.about().getName(),
        api ->
            // It may have waited behind other calls.
            state.locked(note.holds()::getAsBoolean)
                ? Events.create(
                    api, key.about(), note.type(), key.reason(), note.message(), note.time())
                : DROPPED,
        answer -> {
          unanswered--;
          if (!answer.ok() && !failing) {
            Log.warn("cannot write Events: " + answer.problem());
          }
          failing = !answer.ok();
        });
  }
}
