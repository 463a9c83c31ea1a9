package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.ClaimCalls;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.dra.ClaimWrite;
import dev.berth.kubernetes.internal.dra.Claims;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.wire.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Writes allocations and reservations to ResourceClaims, and takes them back. */
final class ClaimWriter {
  private final SessionState state;
  private final Api api;
  private final ApiQueue apiQueue;

  ClaimWriter(SessionState state, Api api, ApiQueue apiQueue) {
    this.state = state;
    this.api = api;
    this.apiQueue = apiQueue;
  }

  /**
   * Reserves a pod's claims until one fails, without the lock.
   *
   * @param reserved gets those that succeed
   * @return the error, or empty text
   */
  String reserve(PodCalls pod, List<ClaimWrite> writes, List<ClaimWrite> reserved) {
    for (ClaimWrite write : writes) {
      Api.Answer answer = write.claim().reserve(api, pod, write.allocation(), write.isNew());
      String claim = "ResourceClaim " + Fields.quoted(write.key().name());
      if (!answer.ok()) {
        return claim + " could not be written: " + answer.problem();
      }
      if (!ClaimCalls.isReserved(note(write, answer), pod, write.allocation())) {
        return claim + " has been allocated, released or deleted by somebody else";
      }
      reserved.add(write);
    }
    return writes.isEmpty() || state.isLeader() ? "" : "Berth is not the leader";
  }

  /** Undoes {@link #reserve}. What this leaves behind is released once its pod finds no room. */
  void unreserve(PodCalls pod, List<ClaimWrite> reserved) {
    for (ClaimWrite write : state.isLeader() ? reserved : List.<ClaimWrite>of()) {
      Api.Answer answer = write.claim().unreserve(api, pod);
      if (answer.ok()) {
        note(write, answer);
      }
    }
  }

  private JsonNode note(ClaimWrite write, Api.Answer answer) {
    JsonNode claim = Json.tree(answer.body());
    state.runLocked(() -> state.claims().answered(write.key(), claim));
    return claim;
  }

  /** Clears the claims that are due. One that fails comes due again. */
  void releaseDue() {
    for (Claims.Release release : state.claims().takeReleases()) {
      String name = Names.inNamespace(release.claim().namespace(), release.claim().name());
      apiQueue.send(
          name,
          client -> release.claim().release(client, release.version()),
          answer -> {
            if (!answer.ok()) {
              Log.warn("cannot release ResourceClaim " + name + ": " + answer.problem());
            }
          });
    }
  }
}
